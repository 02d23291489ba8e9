#pragma once

#include <string>
#include <vector>

#include "models/topology/fleet_reader.hpp"
#include "models/topology/part_finder.hpp"
#include "sim/files/json_reader.hpp"

namespace fleetdrill {

inline Topology fleet_of(const std::string& clusters, const std::string& wan = "{}",
                         Physics physics = Physics::Ideal) {
  Findings findings;
  const Value cluster_tree = parse_json(clusters, "fleet.json");
  const Value wan_tree = parse_json(wan, "fleet.json");
  return read_fleet(Input(cluster_tree, "clusters", findings), Input(wan_tree, "wan", findings), physics);
}

/// A fleet of the one cluster "a", from the keys inside its object.
inline Topology cluster_of(const std::string& keys) { return fleet_of(R"({"a": {)" + keys + "}}"); }

inline std::vector<std::string> names_matching(const Topology& topology, const std::string& pattern,
                                               PartKind kind) {
  Findings findings;
  const Value text = Value::text(pattern);
  std::vector<std::string> names;
  for (const Part part : PartFinder(topology).find(Input(text, "target", findings), kind)) {
    names.push_back(name_of(topology, part));
  }
  return names;
}

}  // namespace fleetdrill
