#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "models/core/value.hpp"
#include "sim/drill/monitoring/telemetry_archive.hpp"
#include "sim/studies/outside_program.hpp"

namespace fleetdrill {

/// Series for a rule to read, and what to ask once it has been evaluated over them.
struct RuleTrial {
  /// promtool's queries hold 10,000 samples at most, and one may read each series several times.
  static constexpr std::size_t most_series = 1000;

  struct Series {
    PromLabels labels;
    /// In promtool's notation, one for each evaluation.
    std::string values;
  };
  struct Query {
    std::string expression;
    std::int64_t at_ms = 0;
  };

  std::vector<Series> series;
  /// The rule is evaluated from time 0 up to the last of these.
  std::vector<Query> queries;
};

struct PromSample {
  PromLabels labels;
  double value = 0;
};

/// Prometheus's rule manager. In the server it runs only on the wall clock, but `promtool test rules` runs
/// the same one in simulated time.
class RuleManager {
 public:
  /// `folder` is made for its files.
  explicit RuleManager(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// `rule` is an entry of a rule file. Returns what the queries of all trials gave, in their order. Throws
  /// EnvironmentError.
  [[nodiscard]] std::vector<PromSample> play(Value rule, std::int64_t every_ms,
                                             const std::vector<RuleTrial>& trials) const;
  /// The labels of the one alert that each of these rules gives at once. They read no series, and are
  /// evaluated under names of their own.
  [[nodiscard]] std::vector<PromLabels> alerts_of(std::vector<Value> rules) const;

 private:
  [[nodiscard]] OutsideReply test(const std::vector<Value>& rules, std::int64_t every_ms,
                                  const std::vector<Value>& tests) const;

  std::filesystem::path folder_;
};

/// promtool has no other way to give a result than to say what it got instead of the expected. An alert
/// counts as a sample of 1. Throws EnvironmentError.
std::vector<PromSample> samples_reported_in(std::string_view report);

/// Throws EnvironmentError.
[[noreturn]] void refuse_promtool_answer(std::string_view what);

/// A duration as Prometheus reads it.
std::string prom_duration(std::int64_t time_ms);

}  // namespace fleetdrill
