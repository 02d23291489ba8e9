#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/drill/export_plan.hpp"
#include "sim/drill/monitoring/telemetry_archive.hpp"

namespace fleetdrill {

/// The labels by which the exporters name each part, and the way back from an alert's labels to parts. What a
/// scenario does not know, such as a UUID or a GUID, is made from the part's name.
class ExportNames {
 public:
  ExportNames(const Topology& topology, const ExportPlan& plan);

  /// What Prometheus adds to all series of a target. For infiniband_exporter, `node` only gives the cluster.
  [[nodiscard]] PromLabels target(Exporter exporter, NodeId node) const;
  [[nodiscard]] PromLabels of_gpu(GpuId gpu) const;
  [[nodiscard]] PromLabels of_nic(CableId cable) const;
  [[nodiscard]] PromLabels of_switch(SwitchId device) const;
  /// Ports are counted from 1.
  [[nodiscard]] PromLabels of_port(SwitchId device, std::size_t port) const;
  [[nodiscard]] PromLabels of_uplink(SwitchId device, std::size_t port) const;

  /// By port: the link that leaves it.
  [[nodiscard]] const std::vector<LinkId>& ports_of(SwitchId device) const { return ports_[device.index()]; }

  /// The smallest parts that the labels point to: several if hosts of two clusters share a name, and none if
  /// they point to the whole fleet.
  [[nodiscard]] std::vector<Part> parts_named(const PromLabels& labels) const;

 private:
  [[nodiscard]] PromLabels target_in(Exporter exporter, ClusterId cluster, const std::string& host) const;
  [[nodiscard]] std::string guid_of(Part part) const;
  [[nodiscard]] std::string uuid_of(GpuId gpu) const;
  [[nodiscard]] Part within(Part part, const PromLabels& labels) const;

  const Topology& topology_;
  const ExportPlan& plan_;
  std::vector<std::vector<LinkId>> ports_;
  /// Names, UUIDs and GUIDs of the parts that are exported.
  std::multimap<std::string, Part, std::less<>> parts_;
};

}  // namespace fleetdrill
