#include "injectors/injector.hpp"

#include <utility>

namespace fleetdrill {

Injector::Injector(Clock& clock, Timeline& timeline, const Topology& topology, TrueState& state,
                   RandomStream stream, double duration_s)
    : clock_(clock),
      timeline_(timeline),
      topology_(topology),
      state_(state),
      stream_(stream),
      duration_s_(duration_s) {
  state.ended().subscribe([this](ImpairmentId id) { log_sequel("cleared", state_[id], ""); });
}

void Injector::schedule(Strike strike, const FaultEffect& effect, Callback then) {
  const double start_s = strike.start_s;
  if (start_s >= duration_s_) {
    return;
  }
  clock_.at(start_s, Rank::FaultStart, [this, strike = std::move(strike), &effect, then = std::move(then)] {
    const EventId event = timeline_.add(
        {EventKind::Fault, std::string(strike.kind), name_of(topology_, strike.part), {}, strike.detail});
    effect(*this, {.part = strike.part, .until_s = strike.until_s, .stream = strike.stream, .event = event});
    if (then) {
      then();
    }
  });
}

ImpairmentId Injector::impair(const Impairment& impairment) {
  const ImpairmentId id = state_.add(impairment);
  clock_.at(impairment.until_s, Rank::FaultEnd, [this, id] { state_.end(id); });
  return id;
}

EventId Injector::log_sequel(std::string_view kind, const Impairment& origin, std::string detail) {
  return timeline_.add({EventKind::Fault, std::string(kind), name_of(topology_, origin.part), origin.event,
                        std::move(detail)});
}

}  // namespace fleetdrill
