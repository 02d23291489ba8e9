#pragma once

#include <string_view>

namespace fleetdrill {

/// A job of 8 GPUs for two days, with random crashes, under two policies. A run takes milliseconds.
constexpr std::string_view small_scenario = R"({
  "version": 1,
  "title": "Small",
  "duration": "2d",
  "physics": "ideal",
  "clusters": {
    "a": {
      "nodes": 10, "spares": 2, "node": {"base": "h100", "gpus": 1},
      "fabric": {"kind": "leaf-spine", "nodes_per_leaf": 5, "spines": 3}
    }
  },
  "workloads": {
    "w": {
      "kind": "training", "on": "a", "gpus": 8, "step": {"compute": "10s", "all_reduce": "2GB"},
      "checkpoint": {"every": "30min", "stall": "20s"}
    }
  },
  "faults": [{"kind": "gpu_crash", "target": "a/node*/gpu*", "mtbf": "100h"}],
  "policies": {
    "static": {"routing": "ecmp", "remediation": {"base": "reactive", "repair": "1h"}},
    "adaptive": {"routing": "adaptive", "remediation": {"base": "proactive", "repair": "1h"}}
  },
  "baseline": "static"
})";

}  // namespace fleetdrill
