#pragma once

namespace fleetdrill {

/// Starts SimGrid, silent and set up as a plain fluid model, and undoes its hold on the process's signals.
///
/// It is never shut down: the process ends with the run, and SimGrid's clean-up aborts on states that an
/// interrupted run can leave behind.
void start_simgrid();

}  // namespace fleetdrill
