fleetdrill_library(../injectors fleetdrill_state)
