#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "injectors/injector.hpp"
#include "injectors/trace_record.hpp"
#include "models/core/fields.hpp"
#include "models/topology/part_finder.hpp"

namespace fleetdrill {

/// One entry of a scenario's `faults`: it schedules its faults in a run, and must outlive that run.
using FaultSource = std::function<void(Injector&)>;

/// What the faults of one scenario share while they are read.
struct FaultSetting {
  const PartFinder& finder;
  double duration_s;
  /// Reads the file that the input names.
  std::function<std::vector<TraceRecord>(const Input&)> load_trace;

  /// A name for an entry's draws that stays the same when other entries come and go.
  std::string stream_name(const Fields& fault);
  /// Counts the changes that an entry is expected to make, and refuses a run that would never end.
  void expect_changes(const Fields& fault, std::string_view blamed_key, double changes);

  std::map<std::string, int> stream_names;
  double expected_changes = 0;
};

/// A new kind of fault is one file and one line in `fault_kinds`.
struct FaultKind {
  std::string_view name;
  Section section;
  FaultSource (*read)(const Fields& fields, FaultSetting& setting) = nullptr;
};

const FaultKind& link_down_fault();
const FaultKind& link_degrade_fault();
const FaultKind& link_flap_fault();
const FaultKind& link_loss_fault();
const FaultKind& link_delay_fault();
const FaultKind& pause_storm_fault();
const FaultKind& switch_down_fault();
const FaultKind& gpu_crash_fault();
const FaultKind& node_down_fault();
const FaultKind& gpu_slow_fault();
const FaultKind& ecc_errors_fault();
const FaultKind& sdc_fault();
const FaultKind& trace_fault();

const std::vector<FaultKind>& fault_kinds();

/// One steady impairment.
FaultEffect plain_effect(Effect effect, double amount);
/// A GPU's death, which traces and other faults can bring too.
FaultEffect crash_effect(int xid);

}  // namespace fleetdrill
