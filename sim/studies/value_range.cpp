#include "sim/studies/value_range.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "models/core/numbers.hpp"
#include "models/core/units.hpp"
#include "sim/files/text.hpp"

namespace fleetdrill {
namespace {

/// Relative. It keeps rounding from dropping the last value of 0.1..0.3:0.1.
constexpr double slack = 1e-9;

std::optional<Dimension> dimension_of(std::string_view text) {
  for (const Dimension dimension :
       {Dimension::Time, Dimension::Size, Dimension::Bandwidth, Dimension::Frequency, Dimension::Share}) {
    try {
      static_cast<void>(parse_quantity(text, dimension));
      return dimension;
    } catch (const InputError&) {
      continue;
    }
  }
  return std::nullopt;
}

/// Reads and writes a range's values in the unit of its first.
class RangeUnit {
 public:
  explicit RangeUnit(std::string_view first) {
    if (parse_number(first)) {
      return;
    }
    dimension_ = dimension_of(first);
    if (!dimension_) {
      throw InputError(fmt::format("{} is neither a number nor a quantity such as 5min", quote(first)));
    }
    // Of "1h30min", the last unit.
    name_ = trim_blanks(first.substr(first.find_last_of("0123456789.") + 1));
    size_ = parse_quantity("1" + name_, *dimension_);
  }

  [[nodiscard]] bool bare() const { return !dimension_; }

  [[nodiscard]] double read(std::string_view text) const {
    if (dimension_) {
      return parse_quantity(text, *dimension_) / size_;
    }
    if (const std::optional<double> number = parse_number(text)) {
      return *number;
    }
    throw InputError(fmt::format("{} is not a bare number, as the first value is", quote(text)));
  }

  /// Fewer digits than a double has, so that three steps of 0.1 give 0.3.
  [[nodiscard]] std::string write(double number) const { return fmt::format("{:.14g}{}", number, name_); }

 private:
  std::optional<Dimension> dimension_;
  std::string name_;
  double size_ = 1;
};

struct Progression {
  double first = 0;
  double last = 0;
  double step = 0;
  /// In place of the step, if above 1.
  double factor = 1;

  [[nodiscard]] double count() const {
    return 1 + std::floor(slack +
                          (factor > 1 ? std::log(last / first) / std::log(factor) : (last - first) / step));
  }

  [[nodiscard]] double at(double index) const {
    const double value = factor > 1 ? first * std::pow(factor, index) : first + index * step;
    return index > 0 && std::abs(value) < slack * step ? 0 : value;
  }
};

/// `rest` is what follows the dots.
Progression read_progression(const RangeUnit& unit, std::string_view first, std::string_view rest) {
  const std::size_t mark = std::min(rest.find_first_of(":*"), rest.size());
  Progression range{.first = unit.read(first), .last = unit.read(trim_blanks(rest.substr(0, mark)))};
  if (range.last < range.first) {
    throw InputError("it must run from the smaller value to the larger");
  }
  if (mark == rest.size()) {
    if (!unit.bare() || range.first != std::floor(range.first) || range.last != std::floor(range.last)) {
      throw InputError("it needs a step or a factor, as in 10min..1h:10min or 5min..80min*2");
    }
    range.step = 1;
  } else if (rest[mark] == ':') {
    range.step = unit.read(trim_blanks(rest.substr(mark + 1)));
    if (range.step <= 0) {
      throw InputError("its step must be above 0");
    }
  } else {
    range.factor = parse_number(trim_blanks(rest.substr(mark + 1))).value_or(0);
    if (range.factor <= 1 || range.first <= 0) {
      throw InputError("its factor must be a number above 1, and its first value above 0");
    }
  }
  return range;
}

}  // namespace

bool is_value_range(std::string_view text) {
  const std::size_t dots = text.find("..");
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  return dots != std::string_view::npos && is_digit(digits.front()) && text[dots - 1] != '/';
}

std::vector<std::string> expand_value_range(std::string_view text, std::size_t most) {
  try {
    if (text.find("...") != std::string_view::npos) {
      throw InputError("write two dots, as in 0..8 or 0..0.5:0.1");
    }
    const std::size_t dots = text.find("..");
    const std::string_view first = trim_blanks(text.substr(0, dots));
    const RangeUnit unit(first);
    const Progression range = read_progression(unit, first, text.substr(dots + 2));
    if (range.count() > static_cast<double>(most)) {
      throw InputError(fmt::format("it has more than {} values", most));
    }
    std::vector<std::string> values(static_cast<std::size_t>(range.count()));
    for (std::size_t index = 0; index < values.size(); ++index) {
      values[index] = unit.write(range.at(static_cast<double>(index)));
    }
    return values;
  } catch (const InputError& error) {
    throw InputError(fmt::format("the range {}: {}", quote(text), error.what()));
  }
}

}  // namespace fleetdrill
