#include "sim/files/json_reader.hpp"

#include <algorithm>
#include <cstdint>
#include <istream>
#include <memory>
#include <optional>
#include <streambuf>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "models/core/errors.hpp"
#include "sim/files/json_syntax.hpp"
#include "sim/files/text.hpp"
#include "sim/files/text_file.hpp"

namespace fleetdrill {
namespace {

/// Trees are copied, written and freed by recursion, so their depth must be bounded.
constexpr std::size_t deepest_nesting = 64;

/// The parser tells its listener no positions, so it reads through this buffer, which does.
class TrackedText : public std::streambuf {
 public:
  explicit TrackedText(std::string text) : text_(std::move(text)) {
    setg(text_.data(), text_.data(), text_.data() + text_.size());
  }

  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] std::size_t consumed() const { return static_cast<std::size_t>(gptr() - eback()); }

 private:
  std::string text_;
};

struct Entry {
  std::string key;
  int key_line = 0;
  Value value;
};

/// A list or a map whose closing bracket is still to come.
struct OpenValue {
  Value value;
  /// A map's entries wait here: sorting them once is far cheaper than inserting each in its place.
  std::vector<Entry> entries;
};

class TreeBuilder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  TreeBuilder(std::string text, const std::string& source, bool has_lines)
      : input_(std::move(text)),
        source_(std::make_shared<const std::string>(source)),
        has_lines_(has_lines) {}

  /// Nothing if the text is not JSON, and then `mistake` says why.
  std::optional<Value> build() {
    std::istream stream(&input_);
    return nlohmann::json::sax_parse(stream, this) ? std::optional(std::move(root_)) : std::nullopt;
  }

  [[nodiscard]] const std::string& mistake() const { return mistake_; }

  bool null() override { return add(Value::null(accept())); }
  bool boolean(bool truth) override { return add(Value::boolean(truth, accept())); }
  bool number_integer(std::int64_t number) override { return add_number(static_cast<double>(number)); }
  bool number_unsigned(std::uint64_t number) override { return add_number(static_cast<double>(number)); }
  bool number_float(double number, const std::string& /*text*/) override { return add_number(number); }
  bool string(std::string& text) override { return add(Value::text(text, accept())); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Value::map(accept())); }
  bool start_array(std::size_t /*size*/) override { return open(Value::list(accept())); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& key) override {
    open_.back().entries.push_back({.key = key, .key_line = accept().line});
    progress_.after_key = true;
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    if (!open_.empty()) {
      progress_.bracket = open_.back().value.is(Value::Kind::Map) ? '{' : '[';
      progress_.bracket_line = open_.back().value.origin().line;
    }
    const JsonMistake found = explain_json_mistake(input_.text(), progress_, error.what());
    mistake_ = fmt::format("{}: {}", advance_to(found.position).describe(), found.cause);
    return false;
  }

 private:
  Origin advance_to(std::size_t position) {
    const std::string_view passed = input_.text().substr(progress_.accepted, position - progress_.accepted);
    line_ += static_cast<int>(std::ranges::count(passed, '\n'));
    progress_ = {.accepted = position};
    return {source_, has_lines_ ? line_ : 0};
  }

  Origin accept() { return advance_to(input_.consumed()); }

  bool add_number(double number) {
    // The parser finds a number's end by reading one character beyond it, unless the text ends there.
    const std::size_t end = input_.consumed();
    return add(Value::number(number, advance_to(is_digit(input_.text()[end - 1]) ? end : end - 1)));
  }

  bool add(Value value) {
    progress_.after_value = true;
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (open_.back().value.is(Value::Kind::Map)) {
      open_.back().entries.back().value = std::move(value);
    } else {
      open_.back().value.items().push_back(std::move(value));
    }
    return true;
  }

  bool open(Value value) {
    if (open_.size() == deepest_nesting) {
      throw InputError(fmt::format("{}: the input is nested more than {} levels deep",
                                   value.origin().describe(), deepest_nesting));
    }
    open_.push_back({.value = std::move(value)});
    return true;
  }

  bool close() {
    accept();
    OpenValue closed = std::move(open_.back());
    open_.pop_back();
    std::ranges::stable_sort(closed.entries, {}, &Entry::key);
    const auto twice = std::ranges::adjacent_find(closed.entries, {}, &Entry::key);
    if (twice != closed.entries.end()) {
      throw InputError(fmt::format("{}: the key {} is given twice{}",
                                   Origin{source_, std::next(twice)->key_line}.describe(), quote(twice->key),
                                   has_lines_ ? fmt::format(", first on line {}", twice->key_line) : ""));
    }
    closed.value.items().reserve(closed.entries.size());
    for (Entry& entry : closed.entries) {
      closed.value.set(entry.key, std::move(entry.value));
    }
    return add(std::move(closed.value));
  }

  TrackedText input_;
  std::shared_ptr<const std::string> source_;
  bool has_lines_;
  int line_ = 1;
  JsonProgress progress_;
  std::vector<OpenValue> open_;
  Value root_;
  std::string mistake_;
};

}  // namespace

Value parse_json(std::string_view text, const std::string& source) {
  TreeBuilder builder(blank_json_extensions(text), source, true);
  std::optional<Value> value = builder.build();
  if (!value) {
    throw InputError(builder.mistake());
  }
  return std::move(*value);
}

Value read_json_file(const std::filesystem::path& path) {
  return parse_json(read_text_file(path), path.string());
}

Value parse_override(std::string_view text, const std::string& source) {
  if (find_invalid_utf8(text) != std::string_view::npos) {
    throw InputError(fmt::format("{}: the value is not valid UTF-8", source));
  }
  // Outside brackets, what looks like a comment is part of a string, as in 1//2.
  const bool nested = trim_blanks(text).starts_with('{') || trim_blanks(text).starts_with('[');
  std::optional<Value> value =
      TreeBuilder(nested ? blank_json_extensions(text) : std::string(text), source, false).build();
  return value ? std::move(*value)
               : Value::text(std::string(text), {.source = std::make_shared<const std::string>(source)});
}

}  // namespace fleetdrill
