#include "sim/gate/ledger_moves.hpp"

#include <algorithm>
#include <cmath>

#include "sim/studies/losses.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t most_entries = 4;
/// Of the run. Less than this is rounding in a baseline.
constexpr double least_share = 1e-6;

std::vector<LedgerMove> largest(std::vector<LedgerMove> moves, double least_s,
                                double (*size_s)(const LedgerMove&)) {
  std::erase_if(moves, [&](const LedgerMove& move) { return size_s(move) < least_s; });
  std::ranges::stable_sort(moves, std::greater(), size_s);
  moves.resize(std::min(moves.size(), most_entries));
  return moves;
}

}  // namespace

LedgerMoves find_ledger_moves(const Variant& variant, const std::string& metric, const MetricLookup& from,
                              const MetricLookup& to, const std::string& between) {
  const std::string owner = metric.substr(0, metric.find('.'));
  const bool has_ledger = std::ranges::any_of(variant.metrics, [&](const DeclaredMetric& entry) {
    return entry.owner == owner && entry.spec.prominence == Prominence::Ledger;
  });
  std::vector<LedgerMove> losses;
  for (const DeclaredMetric& entry : variant.metrics) {
    if (entry.spec.prominence == Prominence::Ledger && (!has_ledger || entry.owner == owner) &&
        is_lost_time(ledger_entry_name(entry.spec))) {
      losses.push_back({entry.name, from(entry.name).value_or(0), to(entry.name).value_or(0)});
    }
  }
  const double least_s = least_share * variant.duration_s;
  const std::vector<LedgerMove> moved =
      largest(losses, least_s, [](const LedgerMove& move) { return std::abs(move.to_s - move.from_s); });
  if (!moved.empty()) {
    return {"Ledger entries that moved, " + between, moved};
  }
  for (LedgerMove& loss : losses) {
    loss.from_s = loss.to_s;
  }
  return {"Its largest losses", largest(losses, least_s, [](const LedgerMove& move) { return move.to_s; })};
}

}  // namespace fleetdrill
