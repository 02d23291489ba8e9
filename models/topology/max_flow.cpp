#include "models/topology/max_flow.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/boykov_kolmogorov_max_flow.hpp>

namespace fleetdrill {
namespace {

/// A Clos fabric settles in a handful. A long chain would take as many as it has vertices.
constexpr int most_rounds = 16;

// GCC 12 wrongly finds uninitialised values in the edge iterator of a plain directed graph.
using Traits = boost::adjacency_list_traits<boost::vecS, boost::vecS, boost::bidirectionalS>;
struct Arc {
  double capacity = 0;
  double residual = 0;
  Traits::edge_descriptor reverse;
};
using Graph = boost::adjacency_list<boost::vecS, boost::vecS, boost::bidirectionalS, boost::no_property, Arc>;

/// Classes whose members all have the same capacity toward each class (colour refinement). A flow between
/// classes can be spread evenly over their members, so merging each class leaves the maximum as it is, and
/// shrinks a regular fabric of any size to a few vertices.
std::vector<std::size_t> like_vertices(const std::vector<FlowEdge>& edges, std::size_t vertices,
                                       std::size_t source, std::size_t sink) {
  std::vector<std::size_t> classes(vertices);
  classes[source] = 1;
  classes[sink] = 2;
  std::size_t count = 0;
  for (int round = 0; round < most_rounds; ++round) {
    std::vector<std::map<std::size_t, double>> toward(vertices);
    for (const FlowEdge& edge : edges) {
      toward[edge.first][classes[edge.second]] += edge.capacity;
      toward[edge.second][classes[edge.first]] += edge.capacity;
    }
    std::map<std::pair<std::size_t, std::map<std::size_t, double>>, std::size_t> refined;
    for (std::size_t vertex = 0; vertex < vertices; ++vertex) {
      classes[vertex] =
          refined.try_emplace({classes[vertex], std::move(toward[vertex])}, refined.size()).first->second;
    }
    if (std::exchange(count, refined.size()) == refined.size()) {
      return classes;
    }
  }
  std::iota(classes.begin(), classes.end(), 0);
  return classes;
}

}  // namespace

double max_flow(const std::vector<FlowEdge>& edges, std::size_t source, std::size_t sink) {
  std::size_t vertices = std::max(source, sink) + 1;
  for (const FlowEdge& edge : edges) {
    vertices = std::max({vertices, edge.first + 1, edge.second + 1});
  }
  const std::vector<std::size_t> classes = like_vertices(edges, vertices, source, sink);
  std::map<std::pair<std::size_t, std::size_t>, double> merged;
  for (const FlowEdge& edge : edges) {
    if (classes[edge.first] != classes[edge.second]) {
      merged[std::minmax(classes[edge.first], classes[edge.second])] += edge.capacity;
    }
  }
  Graph graph(std::ranges::max(classes) + 1);
  for (const auto& [ends, capacity] : merged) {
    const auto forth = boost::add_edge(ends.first, ends.second, Arc{capacity}, graph).first;
    const auto back = boost::add_edge(ends.second, ends.first, Arc{capacity, 0, forth}, graph).first;
    graph[forth].reverse = back;
  }
  return boost::boykov_kolmogorov_max_flow(
      graph, boost::get(&Arc::capacity, graph), boost::get(&Arc::residual, graph),
      boost::get(&Arc::reverse, graph), boost::get(boost::vertex_index, graph), classes[source],
      classes[sink]);
}

}  // namespace fleetdrill
