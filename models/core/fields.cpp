#include "models/core/fields.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include <fmt/format.h>

#include "models/core/errors.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t longest_name = 64;

/// Names appear in dotted paths, part names, patterns and file names, so they keep clear of their syntax.
bool is_name(std::string_view name) {
  const auto allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-' || letter >= 0x80;
  };
  return !name.empty() && name.size() <= longest_name && std::ranges::all_of(name, allowed);
}

}  // namespace

Input::Input(const Value& value, std::string path, Findings& findings)
    : value_(&value), path_(std::move(path)), findings_(&findings) {}

Input Input::below(std::string_view key, const Value& value) const {
  return {value, path_.empty() ? std::string(key) : fmt::format("{}.{}", path_, key), *findings_};
}

std::string Input::located(std::string_view why) const {
  return fmt::format("{}: {}{}{}", value_->origin().describe(), path_, path_.empty() ? "" : ": ", why);
}

void Input::reject(std::string_view why) const { throw InputError(located(why)); }

void Input::warn(std::string_view why) const { findings_->warnings.push_back(located(why)); }

void Input::note(std::string_view why) const { findings_->notes.push_back(located(why)); }

void Input::require(Value::Kind kind, std::string_view wanted) const {
  if (!value_->is(kind)) {
    reject(fmt::format("expected {}, but found {}", wanted, value_->describe()));
  }
}

const std::string& Input::text() const {
  require(Value::Kind::Text, "text in quotes");
  return value_->as_text();
}

std::vector<Input> Input::list() const {
  require(Value::Kind::List, "a list in [ ]");
  std::vector<Input> items;
  for (const Value& item : value_->items()) {
    items.push_back(below(std::to_string(items.size()), item));
  }
  return items;
}

std::vector<Input> Input::one_or_many() const {
  return value_->is(Value::Kind::List) ? list() : std::vector{*this};
}

std::vector<std::pair<std::string, Input>> Input::named() const {
  require(Value::Kind::Map, "an object of names in { }");
  std::vector<std::pair<std::string, Input>> entries;
  for (const std::string& name : value_->keys()) {
    const Value& entry = *value_->find(name);
    if (!is_name(name)) {
      Input(entry, path_, *findings_)
          .reject(fmt::format("{} cannot be a name: use up to {} letters, digits, '-' and '_'", quote(name),
                              longest_name));
    }
    entries.emplace_back(name, below(name, entry));
  }
  return entries;
}

std::size_t Input::kind(const std::vector<std::string>& kinds) const {
  require(Value::Kind::Map, "an object in { }");
  const Value* kind = value_->find("kind");
  if (kind == nullptr) {
    reject(fmt::format("the key 'kind' is missing. Choose from: {}.", fmt::join(kinds, ", ")));
  }
  return below("kind", *kind).choice(kinds);
}

std::size_t Input::choice(const std::vector<std::string>& choices) const {
  require(Value::Kind::Text, fmt::format("one of {}", fmt::join(choices, ", ")));
  const auto found = std::ranges::find(choices, text());
  if (found == choices.end()) {
    reject(fmt::format("{} is not known. {}", quote(text()), suggest(text(), choices)));
  }
  return static_cast<std::size_t>(found - choices.begin());
}

double Input::number(const Param& param) const {
  const std::optional<Dimension> dimension = dimension_of(param.type);
  double number = value_->as_number();
  if (!dimension) {
    require(Value::Kind::Number, "a number without quotes");
  } else if (!value_->is(Value::Kind::Number)) {
    require(Value::Kind::Text, quantity_example(*dimension));
    try {
      number = parse_quantity(text(), *dimension);
    } catch (const InputError& error) {
      reject(error.what());
    }
  } else if (*dimension != Dimension::Share) {
    reject(
        fmt::format("{} has no unit; write {}, in quotes", value_->describe(), quantity_example(*dimension)));
  }
  if (param.type == ParamType::Integer && number != std::floor(number)) {
    reject(fmt::format("{} is not a whole number", value_->describe()));
  }
  const Range& range = param.range;
  if (number < range.low || number > range.high || (range.above_low && number == range.low)) {
    reject(fmt::format("{} is out of range: it must be {}", value_->describe(), describe_range(param)));
  }
  return number;
}

Fields::Fields(Input input, const Section& section) : input_(std::move(input)), section_(&section) {
  std::vector<std::string> known;
  for (const Section* part = &section; part != nullptr; part = part->shared) {
    std::ranges::copy(names_of(part->params), std::back_inserter(known));
  }
  if (input_.value().is(Value::Kind::Text) && known.front() == "base") {
    return;
  }
  input_.require(Value::Kind::Map, "an object in { }");
  for (const std::string& key : input_.value().keys()) {
    if (std::ranges::find(known, key) == known.end()) {
      Input(*input_.value().find(key), input_.path(), *input_.findings_)
          .reject(fmt::format("unknown key {}. {}", quote(key), suggest(key, known)));
    }
  }
}

const Param& Fields::declared(std::string_view name) const {
  for (const Section* part = section_; part != nullptr; part = part->shared) {
    if (const auto found = std::ranges::find(part->params, name, &Param::name); found != part->params.end()) {
      return *found;
    }
  }
  broken_invariant("every key that is read is declared");
}

const Value* Fields::find(std::string_view name) const {
  if (input_.value().is(Value::Kind::Text)) {
    return name == "base" ? &input_.value() : nullptr;
  }
  return input_.value().find(declared(name).name);
}

Value Fields::written_or_assumed(const Param& param, std::string_view fallback) const {
  const std::string text(fallback.empty() ? param.fallback : fallback);
  if (has(param.name) || text.empty()) {
    return input(param.name).value();
  }
  const Origin& origin = input_.value().origin();
  const bool plain = param.type == ParamType::Integer || param.type == ParamType::Number;
  Value assumed = plain ? Value::number(std::stod(text), origin) : Value::text(text, origin);
  if (param.type == ParamType::Boolean) {
    assumed = Value::boolean(text == "true", origin);
  }
  input_.findings_->assumptions.push_back({input_.below(param.name, assumed).path(), assumed});
  return assumed;
}

double Fields::number(std::string_view name, std::string_view fallback) const {
  const Param& param = declared(name);
  const Value value = written_or_assumed(param, fallback);
  return input_.below(name, value).number(param);
}

std::optional<double> Fields::optional_number(std::string_view name) const {
  return has(name) ? std::optional(number(name)) : std::nullopt;
}

int Fields::integer(std::string_view name, std::optional<int> fallback) const {
  ensure(declared(name).range.high <= std::numeric_limits<int>::max(), "every integer has a limit");
  return static_cast<int>(number(name, fallback ? std::to_string(*fallback) : ""));
}

std::string Fields::text(std::string_view name) const {
  const Value value = written_or_assumed(declared(name), {});
  return input_.below(name, value).text();
}

bool Fields::boolean(std::string_view name) const {
  const Value value = written_or_assumed(declared(name), {});
  input_.below(name, value).require(Value::Kind::Boolean, "true or false, without quotes");
  return value.as_boolean();
}

std::size_t Fields::choice(std::string_view name, std::string_view fallback) const {
  const Param& param = declared(name);
  const Value value = written_or_assumed(param, fallback);
  const bool shorthand = input_.value().is(Value::Kind::Text) && has(name);
  return (shorthand ? input_ : input_.below(name, value)).choice(param.choices);
}

Input Fields::input(std::string_view name) const {
  const Value* value = find(name);
  if (value == nullptr) {
    input_.reject(fmt::format("the key '{}' is missing ({})", name, declared(name).help));
  }
  return input_.below(name, *value);
}

Input Fields::object(std::string_view name) const {
  static const Value empty = Value::map();
  return has(name) ? input(name) : input_.below(name, empty);
}

std::vector<Input> Fields::list(std::string_view name) const {
  return has(name) ? input(name).list() : std::vector<Input>();
}

void Fields::reject(std::string_view name, std::string_view why) const {
  const Value* value = find(name);
  input_.below(name, value != nullptr ? *value : input_.value()).reject(why);
}

void Fields::refuse_keys(std::initializer_list<std::string_view> names, std::string_view why) const {
  for (const std::string_view name : names) {
    if (has(name)) {
      reject(name, why);
    }
  }
}

}  // namespace fleetdrill
