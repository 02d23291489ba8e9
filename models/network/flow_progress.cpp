#include "models/network/flow_progress.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace fleetdrill {
namespace {

/// The error in an end time: the clock's last digits, and what gathers over the flow's life. Late in a run
/// this is far below `time_tolerance_s`, which would swallow whole flows there.
double rounding_s(double start_s, double now_s) {
  return 2 * std::numeric_limits<double>::epsilon() * now_s + 1e-12 * (now_s - start_s);
}

}  // namespace

void FlowProgress::add(FlowId id, double bytes, double now_s) {
  if (id.index() >= flows_.size()) {
    flows_.resize(id.index() + 1);
  }
  flows_[id.index()] = {.start_s = now_s, .updated_s = now_s, .remaining_bytes = bytes};
}

void FlowProgress::set_rate(FlowId id, double bytes_per_s, double now_s) {
  Flow& flow = flows_[id.index()];
  if (bytes_per_s == flow.bytes_per_s) {
    return;
  }
  // A flow that ends, on paper, just as its link dies must not sit out the outage over a rounding error.
  const bool cut_at_its_end = bytes_per_s == 0 && ends_s_.contains(id.index()) &&
                              ends_s_.key(id.index()) - now_s <= time_tolerance_s(now_s);
  flow.remaining_bytes = remaining_bytes(id, now_s);
  flow.updated_s = now_s;
  flow.bytes_per_s = bytes_per_s;

  if (cut_at_its_end || bytes_per_s == infinity) {
    ends_s_.set(id.index(), now_s);
  } else if (bytes_per_s == 0) {
    ends_s_.erase(id.index());
  } else {
    // A flow too short for the clock to resolve still takes time, or a chain of them would never end.
    const double end_s = now_s + flow.remaining_bytes / bytes_per_s;
    ends_s_.set(id.index(), end_s > now_s ? end_s : std::nextafter(now_s, infinity));
  }
}

double FlowProgress::remaining_bytes(FlowId id, double now_s) const {
  const Flow& flow = flows_[id.index()];
  const double sent_bytes = now_s > flow.updated_s ? flow.bytes_per_s * (now_s - flow.updated_s) : 0;
  return std::max(0.0, flow.remaining_bytes - sent_bytes);
}

void FlowProgress::take_ended(double now_s, std::vector<FlowId>& ended) {
  while (!ends_s_.empty() && ends_s_.top_key() - now_s <= rounding_s(flows_[ends_s_.top()].start_s, now_s)) {
    ended.emplace_back(ends_s_.top());
    ends_s_.erase(ends_s_.top());
  }
}

}  // namespace fleetdrill
