#include "models/policies/remediation.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace fleetdrill {
namespace {

using enum ActionKind;

const Section& gemm_check_section() {
  static const Section section{
      "policies.NAME.remediation.gemm_check",
      "A check of every GPU of a job, before each checkpoint.",
      {
          {"takes", ParamType::Time, "The pause", "30s"},
          {"coverage", ParamType::Share, "The chance that it catches a corrupting GPU", "90%", up_to_whole},
      }};
  return section;
}

void add_reactive_rules(const Fields& fields, Remediation& remediation) {
  remediation.times = {.diagnose_s = fields.number("diagnose"),
                       .swap_s = fields.number("swap"),
                       .repair_s = fields.optional_number("repair")};
  remediation.rules.insert(
      remediation.rules.end(),
      {
          {"restart_dead_job", JobDeathWatch{}, {Diagnose, Restart}},
          {"repair_idle_node", IdleNodeWatch{}, {Cordon}},
          {"trace_corruption", LossWatch{fields.number("sdc_notice")}, {Stop, Replay, Restart}},
      });
}

void add_proactive_rules(const Fields& fields, Remediation& remediation) {
  const double poll_s = fields.number("poll");
  const Fields check(fields.object("gemm_check"), gemm_check_section());
  const PolledWatch xids{GpuSignal::FatalXids, WatchTest::RisesAbove, 0, poll_s, poll_s};
  const PolledWatch errors{GpuSignal::SingleBitErrors, WatchTest::RisesAbove, fields.number("ecc_per_hour"),
                           hour_s, poll_s};
  const PolledWatch speed{GpuSignal::RelativeSpeed, WatchTest::StaysBelow, fields.number("straggler_below"),
                          fields.number("straggler_for"), poll_s};
  remediation.rules.insert(remediation.rules.end(),
                           {
                               {"evict_on_fatal_xid", xids, {Cordon, Stop, SkipDiagnosis, Restart}},
                               {"drain_on_ecc_errors", errors, {Cordon, Drain, Restart}},
                               {"drain_straggler", speed, {Cordon, Drain, Restart}},
                               {"evict_on_failed_check",
                                GemmCheckWatch{check.number("takes"), check.number("coverage")},
                                {Cordon, Stop, Restart}},
                           });
}

/// Each level has the rules of those before it too.
struct Level {
  std::string_view name;
  std::vector<Param> params;
  void (*add_rules)(const Fields&, Remediation&) = nullptr;
};

const std::vector<Level>& levels() {
  static const std::vector<Level> table = {
      {"none"},
      {"reactive",
       {
           {"diagnose", ParamType::Time, "To find the bad nodes of a job that died or was corrupted",
            "15min"},
           {"swap", ParamType::Time, "To bring in replacement nodes", "2min"},
           {"repair", ParamType::Time,
            "From a node's removal to its return as a spare. Default: drawn, by the kind of fault"},
           {"sdc_notice", ParamType::Time, "From the start of corruption until somebody sees it", "12h"},
       },
       add_reactive_rules},
      {"proactive",
       {
           {"poll",
            ParamType::Time,
            "Proactive: telemetry is read at each multiple of this",
            "30s",
            {.low = 0.1}},
           {"ecc_per_hour", ParamType::Number,
            "Proactive: drain on more single-bit errors than this on a GPU in an hour", "10"},
           {"straggler_below", ParamType::Share,
            "Proactive: drain a GPU that computes below this share of its job's median", "75%", up_to_whole},
           {"straggler_for",
            ParamType::Time,
            "Proactive: how long it must stay below",
            "5min",
            {.high = 365 * day_s}},
           {"gemm_check", ParamType::Nested, "Proactive: the check for corrupting GPUs"},
       },
       add_proactive_rules},
  };
  return table;
}

const Section& remediation_section() {
  static const Section section = [] {
    Section made{"policies.NAME.remediation",
                 "What is done about failures. A name alone stands for `{\"base\": NAME}`.",
                 {{"base", ParamType::Choice, "The set of rules", "reactive", {}, names_of(levels())}}};
    for (const Level& level : levels()) {
      std::ranges::copy(level.params, std::back_inserter(made.params));
    }
    return made;
  }();
  return section;
}

}  // namespace

std::vector<const Section*> remediation_sections() { return {&remediation_section(), &gemm_check_section()}; }

Remediation read_remediation(const Input& input) {
  const Fields fields(input, remediation_section());
  const std::size_t base = fields.choice("base");
  Remediation remediation{.base = std::string(levels()[base].name)};
  for (std::size_t level = 1; level <= base; ++level) {
    levels()[level].add_rules(fields, remediation);
  }
  for (std::size_t level = base + 1; level < levels().size(); ++level) {
    for (const Param& param : levels()[level].params) {
      if (fields.has(param.name)) {
        fields.input(param.name)
            .warn(fmt::format("it has no effect, since the base is '{}'", remediation.base));
      }
    }
  }
  return remediation;
}

}  // namespace fleetdrill
