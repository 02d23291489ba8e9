#pragma once

#include "tests/sim/support/trial.hpp"

namespace fleetdrill {

/// For an hour, under ideal physics: `w` has two replicas of 100 ms in each of `a` and `b`, which are 80 ms
/// apart, and gets 4 requests a second in `a`. Each cluster has four nodes of one GPU, the last a spare. The
/// policy `p` is local, and has no remediation.
inline Trial small_service() {
  return Trial(R"({"version": 1, "duration": "1h", "physics": "ideal",
    "clusters": {"a": {"nodes": 4, "spares": 1, "node": {"gpus": 1}, "fabric": {"kind": "leaf-spine"}},
                 "b": {"nodes": 4, "spares": 1, "node": {"gpus": 1}, "fabric": {"kind": "leaf-spine"}}},
    "wan": {"ab": {"between": ["a", "b"], "bandwidth": "100Gbps", "rtt": "80ms"}},
    "workloads": {"w": {"kind": "inference", "service": "100ms", "replicas": {"a": 2, "b": 2},
                        "cold_start": "60s", "requests": [{"from": "a", "rate": "4/s"}]}},
    "policies": {"p": {"routing": "dmodk", "reconverge": "0s", "remediation": "none"}}})");
}

/// The same, but a dead replica starts again where it was once its node works, since no diagnosis ever ends.
inline Trial restarting_service() {
  return small_service().with("policies.p.remediation", R"({"base": "reactive", "diagnose": "100d"})");
}

/// The same clusters with an 8B model, and requests of 1,000 and 100 tokens.
inline Trial small_model_service() {
  return small_service()
      .with("workloads.w.service", "null")
      .with("workloads.w.model", "llama3-8b")
      .with("workloads.w.tp", 1)
      .with("workloads.w.requests.0.prompt_tokens", 1000)
      .with("workloads.w.requests.0.output_tokens", 100);
}

}  // namespace fleetdrill
