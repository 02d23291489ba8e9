#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include <simgrid/forward.h>
#include <simgrid/s4u/Comm.hpp>

#include "models/network/network.hpp"

namespace fleetdrill {

/// Transfers on SimGrid's stock flow model, over paths that we choose.
///
/// Only links of finite, positive capacity ever carry one here: SimGrid ignores a bandwidth of zero, and
/// forgets the bytes of a transfer whose link is turned off.
class StockPlatform {
 public:
  struct Hop {
    LinkId link;
    double capacity_bytes_per_s = 0;
  };

  StockPlatform();

  /// A link listed twice is charged twice. Call this and `stop` only from inside SimGrid's loop, which
  /// clears stopped transfers away before it next shares the links.
  void launch(FlowId flow, std::span<const Hop> path, double bytes, double cap_bytes_per_s);
  void stop(FlowId flow);
  void set_bandwidth(LinkId link, double bytes_per_s);

  [[nodiscard]] bool carries(FlowId flow) const;
  [[nodiscard]] double remaining_bytes(FlowId flow) const;
  [[nodiscard]] double rate_bytes_per_s(FlowId flow) const;
  [[nodiscard]] bool has_finished_transfers() const;
  /// SimGrid announces completions only after the timers of their instant, but ours must come first.
  std::vector<FlowId> take_finished();

 private:
  class Zone;
  using Action = simgrid::kernel::resource::Action;
  struct Transfer {
    simgrid::s4u::CommPtr comm;
    Action* action = nullptr;
  };

  simgrid::s4u::Link* link_for(const Hop& hop);
  void retire(FlowId flow);

  // SimGrid keeps pointers to all of these for as long as the process lives.
  Zone* world_;
  Zone* link_store_;
  simgrid::kernel::resource::Model* model_;
  simgrid::s4u::Host* source_;
  simgrid::s4u::Host* destination_;
  simgrid::s4u::Link* open_link_;

  std::unordered_map<std::size_t, simgrid::s4u::Link*> links_;
  std::vector<Transfer> transfers_;
  std::unordered_map<const Action*, FlowId> flows_;
  /// SimGrid still uses a Comm in the instant that it ends.
  std::vector<simgrid::s4u::CommPtr> retired_;
  double retired_s_ = 0;
};

}  // namespace fleetdrill
