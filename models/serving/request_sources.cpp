#include "models/serving/request_sources.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include <boost/math/special_functions/erf.hpp>
#include <fmt/format.h>

namespace fleetdrill {
namespace {

constexpr std::size_t most_sources = 256;
constexpr int quantiles_of_lengths = 2048;
constexpr Range token_counts{1, most_request_tokens};

const Section& source_section() {
  static const Section section{
      "workloads.NAME.requests[]",
      "One source of an inference workload's requests. It has `rate` or `file`.",
      {
          {"from", ParamType::Text, "The cluster at which they arrive"},
          {"rate", ParamType::Frequency, "Of Poisson arrivals. With `daily`, the rate at 100%", "", {0, 1e6}},
          {"file", ParamType::Text,
           "A CSV of `TIMESTAMP,ContextTokens,GeneratedTokens` to replay. Its earliest row is at time 0"},
          {"daily", ParamType::Nested,
           "The shape of each day: a list of steps, or a wave. Default: the whole rate, always"},
          {"prompt_tokens", ParamType::Nested,
           "A number, or a distribution. Default: mean 1155 and sigma 0.81, as in Azure's conversation "
           "trace"},
          {"output_tokens", ParamType::Nested,
           "A number, or a distribution. Default: mean 211 and sigma 0.68, as in that trace"},
          {"lengths", ParamType::Text, "In place of those two: a CSV like `file`, whose rows are drawn from"},
          {"priority",
           ParamType::Choice,
           "For shedding",
           "normal",
           {},
           {request_priority_names.begin(), request_priority_names.end()}},
          {"residency", ParamType::Nested, "The only clusters that may serve them. Default: any"},
      }};
  return section;
}

const Section& step_section() {
  static const Section section{
      "workloads.NAME.requests[].daily[]",
      "One step of a day. A run starts at midnight, and the last step lasts until the first of the next day.",
      {
          {"at", ParamType::Time, "The time of day, later than the step before and earlier than 24h"},
          {"to", ParamType::Share, "The share of `rate` that arrives from then on", "", up_to_whole},
      }};
  return section;
}

const Section& wave_section() {
  static const Section section{
      "workloads.NAME.requests[].daily",
      "A day in the shape of a cosine, in 24 steps of an hour.",
      {
          {"peak",
           ParamType::Time,
           "The time of day of the whole `rate`, by the run's clock",
           "",
           {0, day_s}},
          {"trough", ParamType::Share, "The share of it that is left 12 hours later", "", up_to_whole},
      }};
  return section;
}

const Section& tokens_section() {
  static const Section section{
      "workloads.NAME.requests[].prompt_tokens and .output_tokens",
      "A log-normal distribution of lengths.",
      {
          {"mean", ParamType::Number, "In tokens", "", token_counts},
          {"sigma", ParamType::Number, "The standard deviation of the logarithm", "", {0, 2}},
      }};
  return section;
}

std::vector<DailyStep> read_wave(const Fields& wave) {
  const double peak_s = wave.number("peak");
  const double trough = wave.number("trough");
  std::vector<DailyStep> steps;
  steps.reserve(24);
  for (int hour = 0; hour < 24; ++hour) {
    const double height = (1 + std::cos(2 * std::numbers::pi * hour / 24)) / 2;
    steps.push_back({std::fmod(peak_s + day_s + (hour - 0.5) * hour_s, day_s), std::lerp(trough, 1, height)});
  }
  std::ranges::sort(steps, {}, &DailyStep::at_s);
  return steps;
}

std::vector<DailyStep> read_daily(const Fields& source) {
  if (!source.has("daily")) {
    return {DailyStep()};
  }
  const Input daily = source.input("daily");
  std::vector<DailyStep> steps = daily.value().is(Value::Kind::Map) ? read_wave(Fields(daily, wave_section()))
                                                                    : read_daily_steps(daily, step_section());
  if (steps.front().at_s > 0) {
    steps.insert(steps.begin(), {0, steps.back().share});
  }
  return steps;
}

/// The time at the whole rate that brings as many requests.
double full_rate_s(const std::vector<DailyStep>& daily, double duration_s) {
  const double days = std::floor(duration_s / day_s);
  double total_s = 0;
  for (std::size_t step = 0; step < daily.size(); ++step) {
    const double from_s = daily[step].at_s;
    const double to_s = step + 1 < daily.size() ? daily[step + 1].at_s : day_s;
    total_s += daily[step].share *
               (days * (to_s - from_s) + std::clamp(duration_s - days * day_s, from_s, to_s) - from_s);
  }
  return total_s;
}

/// Evenly spaced quantiles, scaled so that they keep the mean though the far tail is cut off.
std::vector<std::uint32_t> lognormal_lengths(double mean, double sigma) {
  std::vector<double> factors(quantiles_of_lengths);
  for (std::size_t index = 0; index < factors.size(); ++index) {
    const double below = (static_cast<double>(index) + 0.5) / quantiles_of_lengths;
    factors[index] = std::exp(-sigma * std::numbers::sqrt2 * boost::math::erfc_inv(2 * below));
  }
  const double scale = mean * quantiles_of_lengths / std::accumulate(factors.begin(), factors.end(), 0.0);
  std::vector<std::uint32_t> lengths;
  lengths.reserve(factors.size());
  for (const double factor : factors) {
    lengths.push_back(
        static_cast<std::uint32_t>(std::clamp(std::round(scale * factor), 1.0, most_request_tokens)));
  }
  return lengths;
}

std::vector<std::uint32_t> read_lengths(const Fields& source, std::string_view key, std::string_view mean,
                                        std::string_view sigma) {
  if (source.has(key) && !source.input(key).value().is(Value::Kind::Map)) {
    return {static_cast<std::uint32_t>(
        source.input(key).read({.name = key, .type = ParamType::Integer, .range = token_counts}))};
  }
  const Fields fields(source.object(key), tokens_section());
  const double mean_tokens = fields.number("mean", mean);
  return lognormal_lengths(mean_tokens, fields.number("sigma", sigma));
}

void measure_lengths(RequestSource& source) {
  const auto mean = [](const auto& items, const auto& tokens) {
    double total = 0;
    for (const auto& item : items) {
      total += tokens(item);
    }
    return total / static_cast<double>(items.size());
  };
  if (const RequestTrace* trace = source.replay ? source.replay.get() : source.lengths.get()) {
    source.mean_prompt_tokens = mean(trace->rows, [](const auto& row) { return row.shape.prompt; });
    source.mean_output_tokens = mean(trace->rows, [](const auto& row) { return row.shape.output; });
  } else {
    source.mean_prompt_tokens = mean(source.prompts, std::identity());
    source.mean_output_tokens = mean(source.outputs, std::identity());
  }
}

void read_replay(const Fields& fields, const WorkloadSetting& setting, RequestSource& source) {
  fields.refuse_keys(
      {"rate", "daily", "prompt_tokens", "output_tokens", "lengths"},
      "the 'file' gives the times and the lengths. To draw only lengths from it, name it 'lengths'");
  source.replay = setting.files().requests(fields.input("file"));
  const auto& rows = source.replay->rows;
  const auto end = std::ranges::lower_bound(rows, setting.duration_s(), {}, &RequestTrace::Row::at_s);
  source.expected_requests = static_cast<double>(end - rows.begin());
  if (end != rows.end()) {
    fields.input("file").note(
        fmt::format("{} of its {} requests come after the end of the run, the last at {}", rows.end() - end,
                    rows.size(), format_quantity(rows.back().at_s, Dimension::Time)));
  }
}

void read_rate(const Fields& fields, const WorkloadSetting& setting, bool has_model, RequestSource& source) {
  source.rate_per_s = fields.number("rate");
  source.daily = read_daily(fields);
  source.expected_requests = source.rate_per_s * full_rate_s(source.daily, setting.duration_s());
  if (!has_model) {
    fields.refuse_keys({"prompt_tokens", "output_tokens", "lengths"},
                       "a measured 'service' time is the same for every length. Give a 'model' in its place");
    source.prompts = source.outputs = {1};
  } else if (fields.has("lengths")) {
    fields.refuse_keys({"prompt_tokens", "output_tokens"}, "'lengths' gives the lengths already");
    source.lengths = setting.files().requests(fields.input("lengths"));
  } else {
    source.prompts = read_lengths(fields, "prompt_tokens", "1155", "0.81");
    source.outputs = read_lengths(fields, "output_tokens", "211", "0.68");
  }
}

std::vector<bool> read_residency(const Fields& fields, const PartFinder& finder) {
  std::vector<bool> may_serve(finder.topology().clusters().size(), !fields.has("residency"));
  if (fields.has("residency")) {
    for (const Input& pattern : fields.input("residency").one_or_many()) {
      for (const Part part : finder.find(pattern, PartKind::Cluster)) {
        may_serve[part.cluster().index()] = true;
      }
    }
    if (std::ranges::count(may_serve, true) == 0) {
      fields.reject("residency", "it names no cluster, so the requests could be served nowhere");
    }
  }
  return may_serve;
}

}  // namespace

std::vector<const Section*> request_source_sections() {
  return {&source_section(), &step_section(), &wave_section(), &tokens_section()};
}

std::vector<RequestSource> read_request_sources(const Fields& workload, const WorkloadSetting& setting) {
  const std::vector<Input> inputs = workload.input("requests").list();
  if (inputs.empty() || inputs.size() > most_sources) {
    workload.reject("requests",
                    fmt::format("it takes from 1 to {} sources, not {}", most_sources, inputs.size()));
  }
  std::vector<RequestSource> sources;
  sources.reserve(inputs.size());
  for (const Input& input : inputs) {
    const Fields fields(input, source_section());
    RequestSource source{.from = setting.finder().find_one(fields.input("from"), PartKind::Cluster).cluster(),
                         .priority = static_cast<RequestPriority>(fields.choice("priority")),
                         .may_serve = read_residency(fields, setting.finder())};
    if (fields.has("file")) {
      read_replay(fields, setting, source);
    } else if (fields.has("rate")) {
      read_rate(fields, setting, workload.has("model"), source);
    } else {
      input.reject("it needs a 'rate', such as \"5/s\", or a 'file' to replay");
    }
    measure_lengths(source);
    sources.push_back(std::move(source));
  }
  return sources;
}

}  // namespace fleetdrill
