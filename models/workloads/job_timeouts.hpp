#pragma once

#include "models/core/parameters.hpp"

namespace fleetdrill {

// The keys that a training job's `timeouts` share with a queue's.

inline Param transport_timeout_param() {
  return {"transport", ParamType::Time,
          "A connection cut for less than this stalls the job; cut for longer, the job hangs", "30s"};
}

inline Param watchdog_timeout_param() {
  return {"watchdog", ParamType::Time, "A hung job dies this long after its progress stopped", "10min"};
}

}  // namespace fleetdrill
