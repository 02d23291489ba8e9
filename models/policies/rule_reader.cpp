#include "models/policies/rule_reader.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "models/core/errors.hpp"

namespace fleetdrill {
namespace {

using enum ActionKind;

constexpr std::array<std::string_view, 3> xid_groups = {"fatal", "hardware", "application"};
constexpr std::array<std::string_view, 4> port_groups = {"all", "nic", "fabric", "wan"};
constexpr Range up_to_a_year{.high = 365 * day_s};

template <typename Names>
std::vector<std::string> strings_of(const Names& names) {
  return {names.begin(), names.end()};
}

const Section& rule_section() {
  static const Section section = [] {
    std::vector<std::string> signals = names_of(signal_specs);
    signals.insert(signals.end(), event_signal_names.begin(), event_signal_names.end());
    return Section{
        "policies.NAME.remediation.rules.NAME",
        "A detector and what it does. [Detectors](detectors.md) has the signals, and "
        "[remediation](remediation.md) "
        "the actions. A rule replaces the base's rule of the same name, and `false` removes that.",
        {
            {"signal",
             ParamType::Choice,
             "What it watches. The last six are events, which take no test",
             "",
             {},
             signals},
            {"actions", ParamType::Nested, "A list of actions. An empty one only raises the alert"},
            {"needs_spare", ParamType::Boolean,
             "It cordons a job's working node only while there is a spare. Default: false"},
            {"above", ParamType::Nested,
             "It trips when a counter rises by more than this within the window, or when `temperature`, "
             "`credit_waits` "
             "or `loss` stays above this. Default for a counter: 0"},
            {"below", ParamType::Share,
             "It trips when `clock`, `rank_speed`, `pcie_width` or `link_rate` stays below this", "",
             some_of_whole},
            {"window", ParamType::Time, "Default: one poll for a counter, else 0 s", "", up_to_a_year},
            {"against_peers", ParamType::Boolean,
             "With `above`, the peers' median is first taken off the reading; with `below`, divided out. "
             "Default: false"},
            {"predict",
             ParamType::Time,
             "A counter also trips if its trend will pass `above` within this time",
             "",
             {.high = 365 * day_s, .above_low = true}},
            {"repeat",
             ParamType::Time,
             "A signal that is no counter trips again after this long",
             "30min",
             {.high = 3650 * day_s, .above_low = true}},
            {"poll", ParamType::Time, "Default: the remediation's", "", {.low = 0.1, .high = 365 * day_s}},
            {"xids", ParamType::Nested,
             "For `xid`: a list of numbers, `application` (13, 31, 94), `hardware` (the other fatal ones) or "
             "the "
             "default, `fatal`"},
            {"ports",
             ParamType::Choice,
             "For a port's signal: which cables",
             "all",
             {},
             strings_of(port_groups)},
        }};
  }();
  return section;
}

void refuse_unless(bool applies, const Fields& fields, std::string_view key) {
  if (!applies && fields.has(key)) {
    fields.reject(key, fmt::format("it does not apply to the signal '{}'", fields.text("signal")));
  }
}

void read_xids(const Input& input, PolledWatch& watch) {
  if (input.value().is(Value::Kind::Text)) {
    watch.xid_group = static_cast<XidGroup>(input.choice(strings_of(xid_groups)));
    return;
  }
  watch.xid_group = XidGroup::Listed;
  for (const Input& xid : input.one_or_many()) {
    watch.xids.push_back(static_cast<int>(xid.read({"", ParamType::Integer, "", "", {1, 999}})));
  }
  if (watch.xids.empty()) {
    input.reject("list at least one Xid");
  }
}

double read_threshold(const Fields& fields, SignalForm form) {
  if (form == SignalForm::ShareLeft && fields.has("above")) {
    fields.reject("above",
                  fmt::format("'{}' falls when a part is sick, so give 'below'", fields.text("signal")));
  }
  refuse_unless(form == SignalForm::ShareLeft, fields, "below");
  refuse_unless(form != SignalForm::Flag, fields, "above");
  if (form == SignalForm::ShareLeft) {
    return fields.number("below");
  }
  if (form == SignalForm::Flag || (form == SignalForm::Counter && !fields.has("above"))) {
    return 0;
  }
  return fields.input("above").read({"", form == SignalForm::Share ? ParamType::Share : ParamType::Number});
}

PolledWatch read_polled_watch(const Fields& fields, Signal signal, const RuleSetting& setting) {
  const SignalSpec& spec = spec_of(signal);
  const bool counts = spec.form == SignalForm::Counter;
  refuse_unless(spec.has_peers, fields, "against_peers");
  refuse_unless(counts && spec.has_peers, fields, "predict");
  refuse_unless(!counts, fields, "repeat");
  refuse_unless(signal == Signal::Xid, fields, "xids");
  refuse_unless(spec.of == SignalOf::Port, fields, "ports");
  PolledWatch watch{.signal = signal,
                    .threshold = read_threshold(fields, spec.form),
                    .poll_s = fields.has("poll") ? fields.number("poll") : setting.poll_s(),
                    .against_peers = fields.has("against_peers") && fields.boolean("against_peers"),
                    .predict_s = fields.optional_number("predict").value_or(0)};
  watch.window_s = fields.optional_number("window").value_or(counts ? watch.poll_s : 0);
  if (counts && watch.window_s < watch.poll_s) {
    fields.reject("window",
                  fmt::format("it is shorter than the poll of {}, so errors between polls would be lost",
                              format_quantity(watch.poll_s, Dimension::Time)));
  }
  if (watch.predict_s > 0 && (!fields.has("window") || !fields.has("above"))) {
    fields.reject("predict", "it needs a 'window' to find a trend in, and a limit in 'above'");
  }
  if (!counts) {
    watch.repeat_s = fields.number("repeat");
  }
  if (spec.of == SignalOf::Port) {
    watch.ports = static_cast<PortGroup>(fields.choice("ports"));
  }
  if (fields.has("xids")) {
    read_xids(fields.input("xids"), watch);
  }
  return watch;
}

/// Why the action can never do anything for an alert of this watch, or nothing.
std::string_view mismatch(ActionKind action, const Watch& watch) {
  const auto* polled = std::get_if<PolledWatch>(&watch);
  const bool of_ports = polled != nullptr && spec_of(polled->signal).of == SignalOf::Port;
  if (acts_on_link(action)) {
    return of_ports || std::holds_alternative<ProbeWatch>(watch) ? "" : "a cable";
  }
  if (of_ports && (polled->ports == PortGroup::Fabric || polled->ports == PortGroup::Wan)) {
    return "a node or a job";
  }
  const bool of_job = std::holds_alternative<JobDeathWatch>(watch) ||
                      std::holds_alternative<LossWatch>(watch) ||
                      (polled != nullptr && polled->signal == Signal::Loss);
  if (acts_on_node(action)) {
    return of_job ? "a node" : "";
  }
  return std::holds_alternative<IdleNodeWatch>(watch) || std::holds_alternative<IdleScanWatch>(watch)
             ? "a job"
             : "";
}

std::vector<ActionKind> read_actions(const Fields& fields, const Watch& watch) {
  std::vector<ActionKind> actions;
  for (const Input& item : fields.input("actions").one_or_many()) {
    actions.push_back(static_cast<ActionKind>(item.choice(strings_of(action_names))));
    if (const std::string_view lacking = mismatch(actions.back(), watch); !lacking.empty()) {
      item.reject(fmt::format("'{}' acts on {}, and this rule's alerts point to none", item.text(), lacking));
    }
  }
  const auto has = [&](ActionKind kind) { return std::ranges::find(actions, kind) != actions.end(); };
  if ((has(Stop) || has(Drain)) && !has(Restart)) {
    fields.input("actions").warn("it takes the job down, and without 'restart' nothing starts it again");
  }
  if (!has(Stop) && !has(Drain) && (has(Diagnose) || has(Replay) || has(Restart)) &&
      !std::holds_alternative<JobDeathWatch>(watch)) {
    fields.input("actions").warn("without 'stop' or 'drain', it does nothing to a job that is at work");
  }
  return actions;
}

void add_test(const PolledWatch& watch, Value& rule) {
  const SignalSpec& spec = spec_of(watch.signal);
  const auto set_time = [&](std::string_view key, double time_s) {
    rule.set(key, Value::text(exact_quantity(time_s, Dimension::Time)));
  };
  set_time("poll", watch.poll_s);
  set_time("window", watch.window_s);
  if (spec.form != SignalForm::Flag) {
    rule.set(spec.form == SignalForm::ShareLeft ? "below" : "above", Value::number(watch.threshold));
  }
  if (spec.form != SignalForm::Counter) {
    set_time("repeat", watch.repeat_s);
  }
  if (watch.predict_s > 0) {
    set_time("predict", watch.predict_s);
  }
  if (watch.against_peers) {
    rule.set("against_peers", Value::boolean(true));
  }
  if (spec.of == SignalOf::Port) {
    rule.set("ports", Value::text(std::string(port_groups.at(static_cast<std::size_t>(watch.ports)))));
  }
  if (watch.xid_group == XidGroup::Listed) {
    std::ranges::transform(watch.xids, std::back_inserter(rule.set("xids", Value::list()).items()),
                           [](int xid) { return Value::number(xid); });
  } else if (watch.signal == Signal::Xid) {
    rule.set("xids", Value::text(std::string(xid_groups.at(static_cast<std::size_t>(watch.xid_group)))));
  }
}

std::string describe_test(const PolledWatch& watch) {
  const SignalSpec& spec = spec_of(watch.signal);
  std::string text(spec.name);
  if (watch.signal == Signal::Xid) {
    text += watch.xid_group == XidGroup::Listed
                ? fmt::format(" ({})", fmt::join(watch.xids, ", "))
                : fmt::format(" ({})", xid_groups.at(static_cast<std::size_t>(watch.xid_group)));
  } else if (watch.ports != PortGroup::All) {
    text += fmt::format(" ({} ports)", port_groups.at(static_cast<std::size_t>(watch.ports)));
  }
  const std::string window = format_quantity(watch.window_s, Dimension::Time);
  const std::string_view peers = watch.against_peers ? " against its peers" : "";
  if (spec.form == SignalForm::Counter) {
    text += watch.threshold > 0 ? fmt::format(" over {:g} in {}{}", watch.threshold, window, peers) : "";
    return watch.predict_s > 0 ? fmt::format("{}, or on course for that within {}", text,
                                             format_quantity(watch.predict_s, Dimension::Time))
                               : text;
  }
  if (spec.form == SignalForm::Celsius) {
    text += fmt::format(" above {:g} C", watch.threshold);
  } else if (spec.form != SignalForm::Flag) {
    text += (spec.form == SignalForm::Share ? " above " : " below ") +
            format_quantity(watch.threshold, Dimension::Share);
  }
  return fmt::format("{}{}{}", text, peers, watch.window_s > 0 ? " for " + window : "");
}

}  // namespace

std::vector<const Section*> rule_sections() { return {&rule_section()}; }

Rule read_rule(const std::string& name, const Input& input, const RuleSetting& setting) {
  const Fields fields(input, rule_section());
  const std::size_t signal = fields.choice("signal");
  Rule rule{.name = name, .needs_spare = fields.has("needs_spare") && fields.boolean("needs_spare")};
  if (signal < signal_specs.size()) {
    rule.watch = read_polled_watch(fields, static_cast<Signal>(signal), setting);
  } else {
    constexpr std::size_t keys_of_any_rule = 3;
    for (const Param& param : std::span(rule_section().params).subspan(keys_of_any_rule)) {
      refuse_unless(false, fields, param.name);
    }
    rule.watch = setting.event_watch(signal - signal_specs.size());
  }
  rule.actions = read_actions(fields, rule.watch);
  if (rule.needs_spare && std::ranges::none_of(rule.actions, acts_on_node)) {
    fields.input("needs_spare").warn("it has no effect, since the rule cordons nothing");
  }
  return rule;
}

Value rule_to_value(const Rule& rule) {
  Value value = Value::map();
  const auto* polled = std::get_if<PolledWatch>(&rule.watch);
  value.set("signal",
            Value::text(std::string(polled != nullptr ? spec_of(polled->signal).name
                                                      : event_signal_names.at(rule.watch.index() - 1))));
  if (polled != nullptr) {
    add_test(*polled, value);
  }
  std::ranges::transform(rule.actions, std::back_inserter(value.set("actions", Value::list()).items()),
                         [](ActionKind kind) { return Value::text(std::string(action_name(kind))); });
  if (rule.needs_spare) {
    value.set("needs_spare", Value::boolean(true));
  }
  return value;
}

std::string describe_rule(const Rule& rule) {
  const auto* polled = std::get_if<PolledWatch>(&rule.watch);
  std::vector<std::string_view> actions;
  std::ranges::transform(rule.actions, std::back_inserter(actions), action_name);
  return fmt::format(
      "{}: {}{}{}",
      polled != nullptr ? describe_test(*polled) : std::string(event_signal_names.at(rule.watch.index() - 1)),
      fmt::join(actions, ", "), actions.empty() ? "only an alert" : "",
      rule.needs_spare ? " (if there is a spare)" : "");
}

}  // namespace fleetdrill
