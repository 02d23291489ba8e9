#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/core/value.hpp"
#include "sim/drill/monitoring/remote_write.hpp"

namespace httplib {
class Client;
}

namespace fleetdrill {

struct QueryTimes {
  std::int64_t first_ms = 0;
  std::int64_t every_ms = 0;
  std::size_t count = 0;
};

/// What an expression gave at each of those times.
struct RangeAnswer {
  struct Series {
    PromLabels labels;
    /// Each with the number of its time.
    std::vector<std::pair<std::size_t, double>> values;
  };

  std::vector<Series> series;
  /// Why the expression could not be evaluated. Empty if it could.
  std::string failure;
};

/// Throws EnvironmentError unless the body answers for these times.
RangeAnswer range_answer_in(std::string_view body, const QueryTimes& times);

/// A number as Prometheus writes it, which may be "+Inf" or "NaN".
std::optional<double> sample_value_in(std::string_view text);

/// Talks to a Prometheus on the loopback interface. Throws EnvironmentError if it does not answer.
class PrometheusClient {
 public:
  explicit PrometheusClient(int port);
  ~PrometheusClient();

  /// The `data` of an answer from its API.
  Value get(const std::string& path);
  /// Whether any series was ever stored that the selector matches.
  bool has_series(const std::string& selector);
  RangeAnswer query_range(const std::string& expression, const QueryTimes& times);

  /// Samples are sent in batches, and the last by `flush`.
  void begin_series(const PromLabels& labels) { body_.begin_series(labels); }
  void add_sample(std::int64_t time_ms, double value);
  /// Returns why samples were refused since the last call, or nothing if all were taken.
  [[nodiscard]] std::string flush();
  /// As if it had scraped them itself.
  void load(const TelemetryArchive& archive);

 private:
  void send();

  std::unique_ptr<httplib::Client> http_;
  RemoteWriteBody body_;
  std::string refusal_;
};

}  // namespace fleetdrill
