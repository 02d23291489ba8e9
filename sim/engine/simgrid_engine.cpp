#include "sim/engine/simgrid_engine.hpp"

#include <utility>

#include <simgrid/kernel/resource/Model.hpp>
#include <simgrid/s4u/Engine.hpp>

#include "models/network/fluid_network.hpp"
#include "sim/engine/simgrid_loop.hpp"
#include "sim/engine/stock_network.hpp"

namespace fleetdrill {
namespace {

class NativeEngine final : public SimGridLoop {
 public:
  explicit NativeEngine(std::vector<double> capacities_bytes_per_s)
      : network_(events(), std::move(capacities_bytes_per_s)) {
    // SimGrid does not run without a platform.
    simgrid::s4u::create_empty_zone("world")->seal();
    simgrid::s4u::Engine::get_instance()->add_model(std::make_shared<FluidModel>(*this));
  }

  Network& network() override { return network_; }

 private:
  /// Tells SimGrid when our next flow ends, and ends it when SimGrid gets there.
  class FluidModel final : public simgrid::kernel::resource::Model {
   public:
    explicit FluidModel(NativeEngine& engine) : Model("fleetdrill"), engine_(engine) {}

    double next_occurring_event(double now_s) override {
      constexpr double never = -1;
      return engine_.next_end_s() < infinity ? engine_.next_end_s() - now_s : never;
    }

    void update_actions_state(double now_s, double /*delta_s*/) override {
      if (engine_.next_end_s() <= now_s) {
        engine_.wake();
      }
    }

   private:
    NativeEngine& engine_;
  };

  void play(double now_s) override { network_.run_until(now_s); }
  /// The model falls silent by itself once the run is over.
  void withdraw_from_simgrid() override {}
  [[nodiscard]] double next_end_s() const { return running() ? network_.next_end_s() : infinity; }

  FluidNetwork network_;
};

class StockEngine final : public SimGridLoop {
 public:
  explicit StockEngine(std::vector<double> capacities_bytes_per_s)
      : network_(events(), std::move(capacities_bytes_per_s)) {
    simgrid::s4u::Engine::on_time_advance_cb([this](double /*delta_s*/) {
      if (running() && network_.has_ended_flows()) {
        wake();
      }
    });
  }

  Network& network() override { return network_; }

 private:
  void play(double now_s) override { network_.play(now_s); }
  void withdraw_from_simgrid() override { network_.park_all(); }

  StockNetwork network_;
};

}  // namespace

std::unique_ptr<Engine> make_simgrid_engine(NetworkKind kind, std::vector<double> capacities_bytes_per_s) {
  if (kind == NetworkKind::Stock) {
    return std::make_unique<StockEngine>(std::move(capacities_bytes_per_s));
  }
  return std::make_unique<NativeEngine>(std::move(capacities_bytes_per_s));
}

}  // namespace fleetdrill
