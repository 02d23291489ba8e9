#include <algorithm>
#include <numeric>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "models/core/random.hpp"
#include "models/topology/fabric_capacity.hpp"
#include "models/topology/switch_domains.hpp"
#include "tests/sim/scenario/fleet_text.hpp"
#include "tests/support/complaint.hpp"

namespace fleetdrill {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr ClusterId first_cluster(0);

Topology graph(const std::string& fabric, int gpus = 2) {
  return cluster_of(
      fmt::format(R"("node": {{"gpus": {}}}, "fabric": {{"kind": "graph", {}}})", gpus, fabric));
}

/// Only names and cables, as an importer would see the fabric.
std::string written_out(const Topology& topology) {
  const auto quoted = [&](SwitchId id) { return "\"" + topology[id].name + "\""; };
  std::vector<std::string> switches;
  std::ranges::transform(topology[first_cluster].switches, std::back_inserter(switches), quoted);
  std::vector<std::string> cables;
  for (const Cable& cable : topology.cables()) {
    if (joins_fabric_switches(cable.tier)) {
      cables.push_back(fmt::format(R"({{"between": [{}, {}]}})", quoted(cable.upper), quoted(cable.lower)));
    }
  }
  std::vector<std::string> hosts;
  for (const Node& node : topology.nodes()) {
    std::vector<std::string> nics;
    for (int local = 0; local < node.gpus; ++local) {
      std::vector<std::string> ports;
      for (const CableId port : topology.nic_cables_of(node.gpu(local))) {
        ports.push_back(quoted(topology[port].upper));
      }
      nics.push_back(fmt::format(R"({{"leaf": [{}]}})", fmt::join(ports, ",")));
    }
    hosts.push_back(fmt::format(R"({{"name": "{}", "nics": [{}]}})", node.name, fmt::join(nics, ",")));
  }
  return fmt::format(R"("switches": [{}], "cables": [{}], "hosts": [{}])", fmt::join(switches, ","),
                     fmt::join(cables, ","), fmt::join(hosts, ","));
}

std::vector<std::string> facts_of(const Topology& topology) {
  std::vector<std::string> facts = {fmt::format("rails {}", topology[first_cluster].has_rails)};
  for (std::size_t cable = 0; cable < topology.cables().size(); ++cable) {
    facts.push_back(fmt::format("{} {} {}", topology.name_of(CableId(cable)),
                                tier_name(topology.cables()[cable].tier),
                                topology.cables()[cable].capacity_bytes_per_s));
  }
  for (const Switch& device : topology.switches()) {
    facts.push_back(fmt::format("{} {}", device.name, role_name(device.role)));
  }
  for (const Gpu& gpu : topology.gpus()) {
    facts.push_back(fmt::format("{} {} {} {}", gpu.island, gpu.address, topology[gpu.node].leaf_group,
                                topology[gpu.node].pod));
  }
  return facts;
}

TEST(GraphFabric, ACabledOutClosIsRecognised) {
  for (const char* kind : {"leaf-spine", "rail-optimized", "rail-only"}) {
    for (const char* more : {R"("spines": 3)", R"("leaves_per_pod": 4, "parallel_cables": 2)",
                             R"("leaves_per_pod": 4, "nic_ports": 2)"}) {
      const Topology clos = cluster_of(fmt::format(
          R"("nodes": 15, "node": {{"gpus": 2}}, "fabric": {{"kind": "{}", "nodes_per_leaf": 2, {}}})", kind,
          more));
      EXPECT_EQ(facts_of(graph(written_out(clos))), facts_of(clos)) << kind << more;
    }
  }
}

TEST(GraphFabric, TakesRealCabling) {
  const Topology topology = graph(R"(
    "switches": ["sw.1", "sw.2", "empty", "top.1", {"name": "top.2", "role": "spine"}],
    "cables": [{"between": ["top.1", "sw.1"], "count": 2}, {"between": ["sw.1", "top.1"], "bandwidth": "100Gbps"},
               {"between": ["sw.2", "top.1"]}, {"between": ["sw.2", "top.2"]}, {"between": ["empty", "top.1"]},
               {"between": ["sw.2", "sw.2"]}],
    "hosts": [{"name": "dgx01.lab", "leaf": "sw.1", "nvlink_domain": "rack"},
              {"name": "dgx02.lab", "nics": ["sw.2", {"leaf": "sw.2", "bandwidth": "200Gbps"}]},
              {"name": "ufm", "nics": ["top.2"], "nvlink_domain": "rack"}])",
                                  4);
  const Inventory parts = count_inventory(topology);
  EXPECT_THAT((std::vector{parts.leaves, parts.spines, parts.cores, parts.switch_links, parts.nic_links}),
              ElementsAre(3, 2, 0, 7, 7));
  EXPECT_EQ(topology[topology[first_cluster].gateway].ports.size(), 2U);
  EXPECT_THAT(names_matching(topology, "a/sw.2:sw.2", PartKind::Cable), ElementsAre("a/sw.2:sw.2"));
  EXPECT_THAT(names_matching(topology, "a/dgx[02].lab/nic*", PartKind::Cable),
              ElementsAre("a/dgx02.lab/nic0", "a/dgx02.lab/nic1"));
  EXPECT_EQ(topology.gpus()[6].nic, topology.gpus()[7].nic);
  EXPECT_EQ(topology[topology.gpus()[7].nic].capacity_bytes_per_s, 25e9);
  EXPECT_EQ(topology.gpus()[0].nvlink_domain, topology.gpus()[8].nvlink_domain);
  EXPECT_NE(topology.gpus()[0].nvlink_domain, topology.gpus()[4].nvlink_domain);
  EXPECT_EQ(tier_capacities(topology, first_cluster).front().oversubscription, 1600.0 / 900);
  EXPECT_EQ(bisection_of(topology, first_cluster).value_or(Bisection{}).bytes_per_s, 50e9);
}

TEST(GraphFabric, BadInputIsExplained) {
  const std::string two = R"("switches": ["s", "t"], )";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"("hosts": [{"name": "x", "leaf": "s"}, {"name": "y", "leaf": "t"}])",
       "no cables lead from the NIC of 'x' on 's' to any NIC of 'y'"},
      {R"("hosts": [{"name": "x", "leaf": ["s", "t"]}, {"name": "y", "nics": ["s", "t"]}])",
       "the NIC of 'y' on 't' shares no"},
      {R"("hosts": [{"name": "x", "nics": ["s", "t"]}], "gateway": "s")", "gateway: no cables lead"},
      {R"("hosts": [{"name": "x", "leaf": "u"}])", "hosts.0.leaf: 'u' is not among the 'switches'"},
      {R"("hosts": [{"name": "s", "leaf": "s"}])", "already the name"},
      {R"("hosts": [{"name": "x:1", "leaf": "s"}])", "cannot be a name"},
      {R"("hosts": [{"name": "x"}])", "either 'leaf' or 'nics'"},
      {R"("hosts": [{"name": "x", "leaf": []}])", "from 1 to 8 ports"},
      {R"("hosts": [{"name": "x", "nics": ["s", "s", "s"]}])", "at most one for each of its 2"},
      {R"("hosts": [])", "at least one host"},
      {R"("cables": [{"between": ["s"]}])", "the two switches"},
      {R"("spines": 2)", "unknown key 'spines'"},
  };
  for (const auto& [keys, complaint] : cases) {
    const std::string fabric = two + keys;
    EXPECT_THAT(complaint_of([&] { graph(fabric); }), HasSubstr(complaint));
  }
}

/// A random tree of switches with a few more cables.
std::string random_graph(RandomStream stream) {
  constexpr std::size_t switches = 9;
  std::vector<std::string> cables;
  for (std::size_t cable = 1; cable < switches + stream.below(0, 4); ++cable) {
    const std::size_t from = cable < switches ? cable : stream.fork("from").below(cable, switches);
    cables.push_back(fmt::format(R"({{"between": ["s{}", "s{}"]}})", from,
                                 stream.below(cable, std::min(cable, switches))));
  }
  std::vector<std::string> hosts(7);
  for (std::size_t host = 0; host < hosts.size(); ++host) {
    hosts[host] = fmt::format(R"({{"name": "h{}", "nics": ["s{}", "s{}"]}})", host,
                              stream.fork("a").below(host, switches), stream.fork("b").below(host, switches));
  }
  return fmt::format(
      R"("switches": ["s0","s1","s2","s3","s4","s5","s6","s7","s8"], "cables": [{}], "hosts": [{}])",
      fmt::join(cables, ","), fmt::join(hosts, ","));
}

std::size_t gpus_outside_largest_part(const Topology& topology, SwitchId dead) {
  std::vector<std::size_t> labels(topology.switches().size());
  std::iota(labels.begin(), labels.end(), 0);
  for (const Cable& cable : topology.cables()) {
    if (joins_fabric_switches(cable.tier) && cable.lower != dead && cable.upper != dead) {
      std::ranges::replace(labels, std::size_t{labels[cable.lower.index()]},
                           std::size_t{labels[cable.upper.index()]});
    }
  }
  std::vector<std::size_t> sizes(labels.size());
  for (const Gpu& gpu : topology.gpus()) {
    sizes[labels[gpu.edge.index()]] += gpu.edge != dead ? 1 : 0;
  }
  return topology.gpus().size() - std::ranges::max(sizes);
}

TEST(SwitchDomains, MatchTakingEachSwitchOut) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const Topology topology = graph(random_graph(RandomStream(seed)));
    std::size_t listed = 0;
    for (const SwitchDomain& domain : switch_domains(topology, first_cluster)) {
      for (const SwitchId device : domain.switches) {
        ASSERT_EQ(domain.loss.gpus_cut_off, gpus_outside_largest_part(topology, device)) << seed;
        ++listed;
      }
    }
    ASSERT_EQ(listed, 9U);
  }
}

}  // namespace
}  // namespace fleetdrill
