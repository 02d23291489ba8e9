#include <algorithm>
#include <cmath>

#include "sim/drill/monitoring/scrape_setting.hpp"

namespace fleetdrill {
namespace {

/// Assumed: real ticks differ from one kind of switch to the next.
constexpr double wait_tick_s = 4e-9;

/// One end of a cable.
struct WatchedPort {
  /// The link that leaves it.
  LinkId out;
  LabelSetId labels;
  std::array<RunningCount, 3> errors;
};

/// How an exporter calls what both kinds of port have.
struct PortMetrics {
  Exported rate;
  std::array<Exported, 3> errors;
  /// Where each of those counters sticks.
  std::array<double, 3> most_errors;
};

bool is_down(const ScrapeSetting& setting, CableId cable) {
  return setting.level(Signal::PortDown, cable.index()).value_or(Reading()).value > 0;
}

bool is_disabled(const ScrapeSetting& setting, CableId cable) {
  return setting.instruments.book.is_out(Part(cable));
}

void add_rate(const ScrapeSetting& setting, const PortMetrics& metrics, const WatchedPort& port) {
  const CableId cable = cable_of(port.out);
  if (const std::optional<Reading> share = setting.level(Signal::LinkRate, cable.index())) {
    setting.archive.add(metrics.rate, port.labels,
                        share->value * setting.instruments.fleet.topology[cable].nominal_bytes_per_s);
  }
}

void add_errors(const ScrapeSetting& setting, const PortMetrics& metrics, double since_s, WatchedPort& port) {
  for (std::size_t index = 0; index < metrics.errors.size(); ++index) {
    if (const Exported metric = metrics.errors.at(index); setting.archive.wants(metric)) {
      const double count =
          setting.count(*spec_of(metric).signal, cable_of(port.out).index(), since_s, port.errors.at(index));
      setting.archive.add(metric, port.labels, std::min(count, metrics.most_errors.at(index)));
    }
  }
}

class NodeExporter {
 public:
  explicit NodeExporter(const ScrapeSetting& setting) : setting_(setting), archive_(setting.archive) {
    for (const NodeId node : setting.plan.nodes) {
      Target& target = targets_.emplace_back(
          Target{node, archive_.add_labels(setting.names.target(Exporter::Node, node))});
      for (const CableId cable : nic_cables_of(setting.instruments.fleet.topology, node)) {
        target.nics.push_back(
            {{link_of(cable, Direction::Up), archive_.add_labels(setting.names.of_nic(cable))}});
      }
    }
  }

  void operator()() {
    for (Target& target : targets_) {
      const ScrapeSetting::Host& host = setting_.host(target.node);
      const bool answers = setting_.answers(target.node);
      if (host.is_target) {
        archive_.add(Exported::Up, target.labels, answers ? 1 : 0);
      }
      for (Nic& nic : target.nics) {
        if (std::exchange(nic.booted_s, host.booted_s) != host.booted_s) {
          nic.sent_before = setting_.sent_bytes(nic.port.out);
          nic.received_before = setting_.sent_bytes(reverse_of(nic.port.out));
        }
        if (answers) {
          scrape(nic);
        }
      }
    }
  }

 private:
  struct Nic {
    WatchedPort port;
    double booted_s = -1;
    /// Of the link's bytes, those from before that boot.
    double sent_before = 0;
    double received_before = 0;
  };

  struct Target {
    NodeId node;
    LabelSetId labels;
    std::vector<Nic> nics;
  };

  void scrape(Nic& nic) const {
    using enum Exported;
    // The kernel shows the port's own counters, which have 8, 8 and 16 bits and do not wrap.
    constexpr PortMetrics metrics{NicRate, {NicDowns, NicRecoveries, NicSymbolErrors}, {255, 255, 65535}};
    constexpr double down = 1;
    constexpr double active = 4;
    constexpr double polling = 2;
    constexpr double disabled = 3;
    constexpr double link_up = 5;
    WatchedPort& port = nic.port;
    const bool is_off = is_disabled(setting_, cable_of(port.out));
    const bool is_up = !is_off && !is_down(setting_, cable_of(port.out));
    const double state_if_down = is_off ? disabled : polling;
    archive_.add(NicState, port.labels, is_up ? active : down);
    archive_.add(NicPhysicalState, port.labels, is_up ? link_up : state_if_down);
    add_rate(setting_, metrics, port);
    add_errors(setting_, metrics, nic.booted_s, port);
    archive_.add(NicSent, port.labels, std::round(setting_.sent_bytes(port.out) - nic.sent_before));
    archive_.add(NicReceived, port.labels,
                 std::round(setting_.sent_bytes(reverse_of(port.out)) - nic.received_before));
  }

  const ScrapeSetting& setting_;
  TelemetryArchive& archive_;
  std::vector<Target> targets_;
};

/// It discovers the fabric anew for each scrape, and so never shows a port or a switch as down.
class InfiniBandExporter {
 public:
  explicit InfiniBandExporter(const ScrapeSetting& setting) : setting_(setting), archive_(setting.archive) {
    const Topology& topology = setting.instruments.fleet.topology;
    for (const SwitchId id : setting.plan.switches) {
      if (const ClusterId cluster = topology[id].cluster; !targets_.contains(cluster)) {
        targets_[cluster] =
            archive_.add_labels(setting.names.target(Exporter::InfiniBand, topology[cluster].nodes.front()));
      }
      Device& device = devices_.emplace_back(Device{archive_.add_labels(setting.names.of_switch(id))});
      for (std::size_t port = 0; const LinkId link : setting.names.ports_of(id)) {
        device.ports.push_back({link, archive_.add_labels(setting.names.of_port(id, ++port))});
        device.uplinks.push_back(archive_.add_labels(setting.names.of_uplink(id, port)));
      }
    }
  }

  void operator()() {
    for (const auto& [cluster, labels] : targets_) {
      archive_.add(Exported::Up, labels, 1);
    }
    const auto is_up = [this](const WatchedPort& port) {
      return !is_disabled(setting_, cable_of(port.out)) && !is_down(setting_, cable_of(port.out));
    };
    for (Device& device : devices_) {
      if (std::ranges::none_of(device.ports, is_up)) {
        continue;
      }
      archive_.add(Exported::SwitchInfo, device.labels, 1);
      for (std::size_t index = 0; index < device.ports.size(); ++index) {
        scrape(device.ports[index], device.uplinks[index], is_up(device.ports[index]));
      }
    }
  }

 private:
  struct Device {
    LabelSetId labels;
    std::vector<WatchedPort> ports;
    std::vector<LabelSetId> uplinks;
  };

  void scrape(WatchedPort& port, LabelSetId uplink, bool is_up) const {
    using enum Exported;
    // It asks for the extended counters, which have 64 bits.
    constexpr PortMetrics metrics{
        PortRate, {PortDowns, PortRecoveries, PortSymbolErrors}, {infinity, infinity, infinity}};
    if (is_up) {
      archive_.add(UplinkInfo, uplink, 1);
      add_rate(setting_, metrics, port);
    }
    if (is_up || setting_.plan.keeps_down_ports) {
      add_errors(setting_, metrics, RunningCount().since_s, port);
      archive_.add(PortSent, port.labels, std::round(setting_.sent_bytes(port.out)));
      archive_.add(PortReceived, port.labels, std::round(setting_.sent_bytes(reverse_of(port.out))));
      archive_.add(PortWaits, port.labels, std::round(setting_.waited_s(port.out) / wait_tick_s));
    }
  }

  const ScrapeSetting& setting_;
  TelemetryArchive& archive_;
  std::map<ClusterId, LabelSetId> targets_;
  std::vector<Device> devices_;
};

}  // namespace

ExporterScrape node_exporter(const ScrapeSetting& setting) { return NodeExporter(setting); }

ExporterScrape infiniband_exporter(const ScrapeSetting& setting) { return InfiniBandExporter(setting); }

}  // namespace fleetdrill
