fleetdrill_library(core Boost::headers)
