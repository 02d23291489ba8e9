#include "injectors/arrivals.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

namespace fleetdrill {

const Section& arrivals_section() {
  static const Section section{
      "faults[]",
      "Every kind but `trace` has these keys, and needs either `at` or `mtbf`.",
      {
          {"kind", ParamType::Text, "One of the kinds below"},
          {"target", ParamType::Text, "A name or a pattern"},
          {"at", ParamType::Time, "Strikes every match once, at this time"},
          {"mtbf", ParamType::Time, "Strikes each match at random, on average this far apart", "", positive},
          {"for", ParamType::Time,
           "It ends after this long and no sooner. Without it, it lasts until the part is repaired"},
      }};
  return section;
}

FaultKind targeted_kind(std::string_view name, std::string_view help, const std::vector<Param>& params,
                        FaultSource (*read)(const Fields&, FaultSetting&)) {
  return {name, {fmt::format("faults[], of kind {}", name), help, params, &arrivals_section()}, read};
}

Arrivals::Arrivals(const Fields& fields, FaultSetting& setting, PartKind target)
    : kind_(fields.text("kind")),
      stream_name_(setting.stream_name(fields)),
      parts_(setting.finder.find(fields.input("target"), target)),
      at_s_(fields.optional_number("at")),
      mtbf_s_(fields.optional_number("mtbf")),
      for_s_(fields.optional_number("for").value_or(infinity)),
      duration_s_(setting.duration_s) {
  if (at_s_.has_value() == mtbf_s_.has_value()) {
    fields.self().reject("give either 'at' or 'mtbf'");
  }
  if (at_s_ >= duration_s_) {
    fields.input("at").warn("the run is over by then, so this fault never happens");
  }
  const bool in_fabric = !node_of(setting.finder.topology(), parts_.front()).valid();
  if (mtbf_s_ && for_s_ == infinity && in_fabric) {
    fields.self().warn(
        "without 'for' these faults pile up: the fabric is repaired only where a fault has killed a job");
  }
  expected_faults_ = static_cast<double>(parts_.size()) * (mtbf_s_ ? duration_s_ / *mtbf_s_ : 1);
  setting.expect_changes(fields, mtbf_s_ ? "mtbf" : "target", expected_faults_);
}

void Arrivals::require_tier(const Fields& fields, const Topology& topology, Tier tier,
                            std::string_view wanted) const {
  for (const Part part : parts_) {
    if (topology[cables_of(topology, part).front()].tier != tier) {
      fields.reject("target", fmt::format("a fault of kind {} strikes {}, and {} is none", kind_, wanted,
                                          name_of(topology, part)));
    }
  }
}

double Arrivals::expected_total_s() const {
  return expected_faults_ * std::clamp(duration_s_ - at_s_.value_or(0), 0.0, for_s_);
}

FaultSource Arrivals::with(FaultEffect effect, std::string detail) && {
  effect_ = std::move(effect);
  detail_ = std::move(detail);
  return [arrivals = std::move(*this)](Injector& injector) { arrivals.schedule(injector); };
}

void Arrivals::schedule(Injector& injector) const {
  const RandomStream stream = injector.stream().fork(stream_name_);
  for (const Part part : parts_) {
    // By name, so that a part keeps its faults in a larger or smaller fleet.
    schedule_on(injector, part, stream.fork(name_of(injector.topology(), part)), 0, 0);
  }
}

void Arrivals::schedule_on(Injector& injector, Part part, RandomStream stream, std::uint64_t number,
                           double after_s) const {
  const double start_s = at_s_ ? *at_s_ : after_s + stream.exponential(number, *mtbf_s_);
  Callback schedule_next;
  if (mtbf_s_) {
    schedule_next = [this, &injector, part, stream, number, start_s] {
      schedule_on(injector, part, stream, number + 1, start_s);
    };
  }
  injector.schedule({kind_, part, start_s, start_s + for_s_, stream.fork(number), detail_}, effect_,
                    std::move(schedule_next));
}

}  // namespace fleetdrill
