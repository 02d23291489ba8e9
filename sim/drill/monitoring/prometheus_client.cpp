#include "sim/drill/monitoring/prometheus_client.hpp"

#include <charconv>
#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <httplib.h>

#include "models/core/errors.hpp"
#include "sim/files/json_reader.hpp"
#include "sim/studies/outside_program.hpp"

namespace fleetdrill {
namespace {

constexpr int status_bad_request = 400;
constexpr int status_cannot_evaluate = 422;
constexpr std::size_t samples_in_batch = 200'000;
/// Longer than Prometheus's own limit on a query.
constexpr time_t longest_wait_s = 300;

/// Any status but `tolerated` must be a success.
const httplib::Response& answer_in(const httplib::Result& result, int tolerated = 0) {
  if (!result) {
    throw EnvironmentError("Prometheus did not answer: " + httplib::to_string(result.error()));
  }
  if (result->status / 100 != 2 && result->status != tolerated) {
    throw EnvironmentError(
        fmt::format("Prometheus answered with status {}: {}", result->status, last_words(result->body)));
  }
  return *result;
}

Value member_of(std::string_view body, std::string_view key) {
  try {
    Value answer = parse_json(body, "its answer");
    if (Value* member = answer.find(key)) {
      return std::move(*member);
    }
  } catch (const InputError& error) {
    throw EnvironmentError(fmt::format("Prometheus was not understood: {}", error.what()));
  }
  throw EnvironmentError(fmt::format("Prometheus was not understood: its answer has no '{}'", key));
}

std::string in_seconds(std::int64_t time_ms) {
  return fmt::format("{}.{:03}", time_ms / 1000, time_ms % 1000);
}

RangeAnswer::Series series_in(const Value& entry, const QueryTimes& times) {
  RangeAnswer::Series series;
  if (const Value* metric = entry.find("metric")) {
    for (const std::string& name : metric->keys()) {
      series.labels[name] = metric->find(name)->as_text();
    }
  }
  if (const Value* points = entry.find("values")) {
    series.values.reserve(points->items().size());
    for (const Value& point : points->items()) {
      const bool is_pair = point.items().size() == 2;
      const double time_ms = is_pair ? point.items().front().as_number() * 1000 : 0;
      const double time =
          std::round((time_ms - static_cast<double>(times.first_ms)) / static_cast<double>(times.every_ms));
      const std::optional<double> value =
          is_pair ? sample_value_in(point.items().back().as_text()) : std::nullopt;
      if (!value || time < 0 || time >= static_cast<double>(times.count)) {
        throw EnvironmentError(
            "Prometheus was not understood: a point of its answer is no value at a time that was asked for");
      }
      series.values.emplace_back(static_cast<std::size_t>(time), *value);
    }
  }
  return series;
}

}  // namespace

std::optional<double> sample_value_in(std::string_view text) {
  text.remove_prefix(text.starts_with('+') ? 1 : 0);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

RangeAnswer range_answer_in(std::string_view body, const QueryTimes& times) {
  RangeAnswer answer;
  const Value data = member_of(body, "data");
  if (const Value* entries = data.find("result")) {
    answer.series.reserve(entries->items().size());
    for (const Value& entry : entries->items()) {
      answer.series.push_back(series_in(entry, times));
    }
  }
  return answer;
}

PrometheusClient::PrometheusClient(int port) : http_(std::make_unique<httplib::Client>("127.0.0.1", port)) {
  http_->set_keep_alive(true);
  http_->set_tcp_nodelay(true);
  http_->set_read_timeout(longest_wait_s);
  http_->set_write_timeout(longest_wait_s);
}

PrometheusClient::~PrometheusClient() = default;

Value PrometheusClient::get(const std::string& path) {
  return member_of(answer_in(http_->Get(path)).body, "data");
}

bool PrometheusClient::has_series(const std::string& selector) {
  const httplib::Params form = {{"match[]", selector}};
  return !member_of(answer_in(http_->Post("/api/v1/labels", form)).body, "data").items().empty();
}

RangeAnswer PrometheusClient::query_range(const std::string& expression, const QueryTimes& times) {
  const httplib::Params form = {
      {"query", expression},
      {"start", in_seconds(times.first_ms)},
      {"end", in_seconds(times.first_ms + static_cast<std::int64_t>(times.count - 1) * times.every_ms)},
      {"step", fmt::format("{}ms", times.every_ms)}};
  const httplib::Result result = http_->Post("/api/v1/query_range", form);
  // An expression that gives a range or a text is a bad request here, and fails as a rule.
  const bool is_refused = result && result->status == status_bad_request;
  const httplib::Response& response =
      answer_in(result, is_refused ? status_bad_request : status_cannot_evaluate);
  return response.status / 100 == 2 ? range_answer_in(response.body, times)
                                    : RangeAnswer{.failure = member_of(response.body, "error").as_text()};
}

void PrometheusClient::add_sample(std::int64_t time_ms, double value) {
  body_.add_sample(time_ms, value);
  if (body_.samples() >= samples_in_batch) {
    send();
  }
}

void PrometheusClient::send() {
  const httplib::Headers headers = {{"Content-Encoding", "snappy"},
                                    {"X-Prometheus-Remote-Write-Version", "0.1.0"}};
  const httplib::Result result =
      http_->Post("/api/v1/write", headers, body_.take(), "application/x-protobuf");
  if (answer_in(result, status_bad_request).status == status_bad_request) {
    refusal_ = last_words(result->body);
  }
}

std::string PrometheusClient::flush() {
  if (body_.samples() > 0) {
    send();
  }
  return std::exchange(refusal_, {});
}

void PrometheusClient::load(const TelemetryArchive& archive) {
  for (std::size_t index = 0; index < exported_count; ++index) {
    for (const TelemetryArchive::Track& track : archive.tracks(static_cast<Exported>(index))) {
      PromLabels labels = archive[track.labels];
      labels["__name__"] = exported_metrics()[index].name;
      begin_series(labels);
      const std::size_t count = std::min(track.values.size() + 1, archive.scrapes() - track.first_scrape);
      bool was_there = false;
      for (std::size_t scrape = 0; scrape < count; ++scrape) {
        const bool is_there = scrape < track.values.size() && !std::isnan(track.values[scrape]);
        if (std::exchange(was_there, is_there) || is_there) {
          add_sample(archive.time_ms(track.first_scrape + scrape),
                     is_there ? track.values[scrape] : stale_marker());
        }
      }
    }
  }
  if (const std::string refusal = flush(); !refusal.empty()) {
    throw EnvironmentError("Prometheus refused the telemetry: " + refusal);
  }
}

}  // namespace fleetdrill
