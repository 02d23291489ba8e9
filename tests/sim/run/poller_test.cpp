#include "models/telemetry/poller.hpp"

#include <tuple>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "models/network/standalone_engine.hpp"
#include "models/steps/link_sharing.hpp"
#include "models/workloads/training_job.hpp"
#include "sim/scenario/world.hpp"
#include "tests/sim/support/random_trials.hpp"

namespace fleetdrill {
namespace {

/// The time, the GPU and the reading.
using Sighting = std::tuple<double, std::string, std::string>;

/// Plays a world of one job with a poller, and with nothing that acts on its alerts.
std::vector<Sighting> sightings(const World& world, const PolledWatch& watch, Poller::Reach reach) {
  const Topology& topology = *world.topology;
  const std::unique_ptr<Engine> engine = make_standalone_engine(topology.healthy_capacities());
  Clock& clock = engine->clock();
  Timeline timeline(clock, 100'000);
  TrueState state(clock, topology);
  Router router(topology, {.scheme = &adaptive_routing()});
  Transport transport(clock, engine->network(), router, state);
  LinkSharing sharing(clock, state, router, transport);
  NodeAllocator allocator(topology);
  const Fleet fleet{clock,   timeline,  topology,       state,           router,          transport,
                    sharing, allocator, Fidelity::Fast, RandomStream(1), world.duration_s};
  Injector injector(clock, timeline, topology, state, RandomStream(2), world.duration_s);
  const WorkloadSpec& spec = world.workloads.front().spec;
  const std::unique_ptr<Workload> job = spec.create(spec, fleet);
  const std::vector<TrainingJob*> jobs = {job->as_job()};
  const Sensors sensors(fleet, jobs, world.sensors);

  std::vector<Sighting> seen;
  const auto note = [&](const Alert& alert) {
    const Event& event = timeline.events().at(alert.event.index());
    seen.emplace_back(event.time_s, event.subject, event.detail);
  };
  const Poller poller(fleet, sensors, watch, note, reach);
  for (const FaultSource& source : world.faults) {
    source(injector);
  }
  clock.at(0, Rank::Action, [&] { job->start(); });
  engine->run_until(world.duration_s);
  return seen;
}

RC_GTEST_PROP(Polling, OnlySuspectsGivesTheAlertsOfPollingEveryGpu, ()) {
  CaseDice dice;
  const double poll_s = dice.one_of({7.0, 30.0});
  const auto [watch, kind] = dice.one_of<std::pair<PolledWatch, std::string>>({
      {{GpuSignal::FatalXids, WatchTest::RisesAbove, 0, poll_s, poll_s}, "gpu_crash"},
      {{GpuSignal::SingleBitErrors, WatchTest::RisesAbove, 5, 200, poll_s}, "ecc_errors"},
      {{GpuSignal::RelativeSpeed, WatchTest::StaysBelow, 0.75, dice.uniform(0, 60), poll_s}, "gpu_slow"},
  });
  const Trial job = small_job()
                        .with("physics", "calibrated")
                        .with("telemetry.delay", dice.one_of({"0s", "5s", "70s"}))
                        .with("telemetry.noise", dice.uniform(0, 0.24));
  const Trial trial = with_random_faults(
      job, dice, 8, {.kinds = {kind}, .latest_start_s = 800, .longest_s = 300, .lasting_share = 0.1});
  RC_LOG() << trial.json();

  const Scenario scenario = trial.read();
  const World& world = *scenario.variants.front().world;
  const std::vector<Sighting> expected = sightings(world, watch, Poller::Reach::EveryGpu);
  RC_PRE(!expected.empty());
  RC_ASSERT(sightings(world, watch, Poller::Reach::Suspects) == expected);
}

}  // namespace
}  // namespace fleetdrill
