#pragma once

#include <string>
#include <string_view>

#include "viz/study/study.hpp"

namespace fleetdrill {

// The wording that the viewer and the report share.

/// "link degrade" for link_degrade.
std::string spoken(std::string_view word);
/// The same with a capital, as for a title.
std::string spoken_title(std::string_view word);
std::string quantity_title(std::string_view quantity);

/// "gpu crash, east/node3/gpu1".
std::string event_headline(const Event& event);

/// "east/leaf0:spine3 and 39 more".
std::string chain_subject(const StudyRun& run, const FaultChain& chain);

/// "1,204 GPU-h", with "~" in front if over a twentieth of it is estimated. If it cost no training job
/// anything: "2 jobs hit", "~310 requests late or lost" or "none found".
std::string chain_cost_text(const FaultChain& chain);

}  // namespace fleetdrill
