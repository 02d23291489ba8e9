#include "models/steps/load_table.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <utility>

#include "models/topology/topology.hpp"

namespace fleetdrill {
namespace {

/// Of a group's equally slow links, the one that comes first in this order is named: by when the group first
/// loaded the link's page, then by the link. So it makes no difference whether they are in a bundle.
using Precedence = std::uint64_t;
constexpr Precedence last_precedence = std::numeric_limits<Precedence>::max();

constexpr Precedence precedence_of(std::uint32_t page_rank, std::size_t link) {
  return Precedence{page_rank} << 32U | link;
}

constexpr std::uint64_t bit_at(std::size_t offset) { return std::uint64_t{1} << offset; }

/// Calls `visit(offset)` for each bit that is set, from the lowest.
template <typename Visit>
void for_each_bit(std::uint64_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) {
    visit(static_cast<std::size_t>(std::countr_zero(bits)));
  }
}

/// The largest of some entries of a page, with a bit for each entry that has it.
struct PageMaximum {
  double s_per_byte = 0;
  std::uint64_t entries = 0;

  void consider(std::size_t offset, double value) {
    if (value >= s_per_byte) {
      entries = (value > s_per_byte ? 0 : entries) | bit_at(offset);
      s_per_byte = value;
    }
  }
};

/// For one group in a page of bundles: the precedence of each entry that it has ever loaded.
struct BundleOrder {
  std::array<Precedence, LoadTable::links_in_page> precedences{};
  std::uint64_t known = 0;
  /// They mostly do, and then need no search.
  bool rise = true;

  void set(std::size_t offset, Precedence precedence) {
    precedences[offset] = precedence;
    const std::uint64_t below = known & (bit_at(offset) - 1);
    const std::uint64_t above = known & ~below;
    rise = rise && (below == 0 || precedences[std::bit_width(below) - 1] < precedence) &&
           (above == 0 || precedence < precedences[std::countr_zero(above)]);
    known |= bit_at(offset);
  }

  [[nodiscard]] Precedence first_of(std::uint64_t entries) const {
    Precedence first = precedences[std::countr_zero(entries)];
    for_each_bit(rise ? 0 : entries,
                 [&](std::size_t offset) { first = std::min(first, precedences[offset]); });
    return first;
  }
};

}  // namespace

/// One group's part of a page.
struct LoadTable::Slice {
  GroupId group;
  /// How many slices the group had before this one.
  std::uint32_t rank = 0;
  /// Its place among the group's maxima, once it has `loads`.
  std::uint32_t place = 0;
  /// A bit for each entry that it loads.
  std::uint64_t loaded = 0;
  /// Null while the group has loaded the page's links only in bundles.
  std::unique_ptr<std::array<Load, links_in_page>> loads;
  /// Null in a page of links.
  std::unique_ptr<BundleOrder> order;

  /// Of the first of these entries, in a page that starts at `first`.
  [[nodiscard]] Precedence precedence_among(std::uint64_t entries, Entry first) const {
    if (entries == 0) {
      return last_precedence;
    }
    return order ? order->first_of(entries) : precedence_of(rank, first + std::countr_zero(entries));
  }
};

struct LoadTable::Page {
  std::vector<Slice> slices;
  /// Empty while no link of the page is shared.
  std::vector<double> stretches;
  bool stale = false;
  std::array<Load, links_in_page> totals{};
};

struct LoadTable::GroupMaxima {
  struct Maximum {
    double s_per_byte = 0;
    Precedence precedence = last_precedence;

    [[nodiscard]] bool beats(const Maximum& other) const {
      return s_per_byte > other.s_per_byte ||
             (s_per_byte == other.s_per_byte && precedence < other.precedence);
    }
  };

  /// By the slices' places.
  std::vector<Maximum> of_slices;
  std::uint32_t slices = 0;
  std::size_t slowest = 0;
  /// These two last only during a refresh. The second says that `slowest` must be looked for again.
  bool changed = false;
  bool has_fallen = false;

  /// True if that may change the group's slowest link or its time.
  bool set(std::size_t place, const Maximum& maximum) {
    const Maximum best = of_slices[slowest];
    of_slices[place] = maximum;
    if (maximum.beats(best)) {
      slowest = place;
      return true;
    }
    const bool falls = place == slowest && best.beats(maximum);
    has_fallen = has_fallen || falls;
    return falls;
  }

  void settle() {
    if (std::exchange(has_fallen, false)) {
      const auto beats = [](const Maximum& one, const Maximum& other) { return one.beats(other); };
      slowest = std::ranges::min_element(of_slices, beats) - of_slices.begin();
    }
    changed = false;
  }
};

LoadTable::LoadTable(const std::vector<double>& capacities_bytes_per_s, std::span<const CableBundle> bundles)
    : capacities_(capacities_bytes_per_s),
      bundles_(bundles),
      first_bundle_entry_((capacities_.size() / links_in_page + 1) * links_in_page),
      bundle_states_(2 * bundles.size()),
      pages_((first_bundle_entry_ + bundle_states_.size()) / links_in_page + 1) {}

LoadTable::LoadTable(LoadTable&& other) noexcept = default;
LoadTable::~LoadTable() = default;

// Bundles

std::size_t LoadTable::bundle_from(std::size_t cable) const {
  if (bundles_.empty() || cable < bundles_.front().end()) {
    return 0;
  }
  return std::ranges::upper_bound(bundles_, cable, {}, &CableBundle::end) - bundles_.begin();
}

LoadTable::Entry LoadTable::entry_of(LinkId link) const {
  const std::size_t bundle = bundle_from(cable_of(link).index());
  const std::size_t offset = 2 * bundle + link.index() % 2;
  const bool is_bundled = bundle < bundles_.size() && bundles_[bundle].first <= cable_of(link) &&
                          bundle_states_[offset] == BundleState::Whole;
  return is_bundled ? first_bundle_entry_ + offset : link.index();
}

LinkId LoadTable::first_link_of(Entry entry) const {
  return LinkId(entry < first_bundle_entry_
                    ? entry
                    : 2 * bundles_[(entry - first_bundle_entry_) / 2].first.index() + entry % 2);
}

std::size_t LoadTable::links_of(Entry entry) const {
  return entry < first_bundle_entry_ ? 1 : bundles_[(entry - first_bundle_entry_) / 2].count;
}

bool LoadTable::has_one_capacity(Entry entry) const {
  const std::size_t first = first_link_of(entry).index();
  for (std::size_t offset = 1; offset < links_of(entry); ++offset) {
    if (capacities_[first + 2 * offset] != capacities_[first]) {
      return false;
    }
  }
  return true;
}

bool LoadTable::keep_whole(Entry entry, bool is_covered) {
  BundleState& state = bundle_states_[entry - first_bundle_entry_];
  if (state == BundleState::Unused && is_covered && has_one_capacity(entry)) {
    state = BundleState::Whole;
    page_at(entry / links_in_page);
  }
  if (state != BundleState::Whole || !is_covered) {
    take_apart(entry);
  }
  return state == BundleState::Whole;
}

void LoadTable::take_apart(Entry entry) {
  if (std::exchange(bundle_states_[entry - first_bundle_entry_], BundleState::Apart) != BundleState::Whole) {
    return;
  }
  for (const Slice& slice : pages_[entry / links_in_page]->slices) {
    if (const Load load = (*slice.loads)[entry % links_in_page]; load != 0) {
      add_to_entries(slice.group, entry, 1, -load);
      add_to_entries(slice.group, first_link_of(entry).index(), links_of(entry), load);
    }
  }
}

// Changes

LoadTable::Page& LoadTable::page_at(std::size_t number) {
  if (!pages_[number]) {
    pages_[number] = std::make_unique<Page>();
    if (number * links_in_page < first_bundle_entry_) {
      pages_in_use_.push_back(number);
    }
  }
  return *pages_[number];
}

LoadTable::Slice& LoadTable::slice_of(Page& page, GroupId group) {
  for (Slice& slice : page.slices) {
    if (slice.group == group) {
      return slice;
    }
  }
  maxima_.resize(std::max(maxima_.size(), group.index() + 1));
  return page.slices.emplace_back(Slice{.group = group, .rank = maxima_[group.index()].slices++});
}

void LoadTable::add(GroupId group, LinkId first, std::size_t count, Load load) {
  // Entries that follow each other are gathered, so that each page is visited once.
  Entry gathered_from = 0;
  std::size_t gathered = 0;
  const auto gather = [&](Entry entry, std::size_t entries) {
    if (entry != gathered_from + 2 * gathered) {
      add_to_entries(group, std::exchange(gathered_from, entry), std::exchange(gathered, 0), load);
    }
    gathered += entries;
  };
  const std::size_t direction = first.index() % 2;
  std::size_t cable = cable_of(first).index();
  const std::size_t end = cable + count;
  const auto goes_on_whole = [&](std::size_t number) {
    return number + 1 < bundles_.size() && bundles_[number + 1].first.index() == bundles_[number].end() &&
           bundles_[number + 1].end() <= end &&
           bundle_states_[2 * (number + 1) + direction] == BundleState::Whole;
  };
  for (std::size_t number = bundle_from(cable);
       number < bundles_.size() && bundles_[number].first.index() < end; ++number) {
    const CableBundle& bundle = bundles_[number];
    const Entry entry = first_bundle_entry_ + 2 * number + direction;
    if (keep_whole(entry, cable <= bundle.first.index() && bundle.end() <= end)) {
      if (cable < bundle.first.index()) {
        gather(2 * cable + direction, bundle.first.index() - cable);
      }
      const std::size_t from = number;
      while (goes_on_whole(number)) {
        ++number;
      }
      gather(entry, number - from + 1);
      cable = bundles_[number].end();
    }
  }
  if (cable < end) {
    gather(2 * cable + direction, end - cable);
  }
  add_to_entries(group, gathered_from, gathered, load);
  if (observer_) {
    observer_(group, first, count, static_cast<double>(load) / one_flow);
  }
}

/// Gives the group slices in the pages of the bundle's links, as if it were none, since callers find its
/// loads by them. Returns the precedence of the first of those links.
Precedence LoadTable::enter_bundle(Entry entry, GroupId group) {
  Precedence precedence = last_precedence;
  std::size_t link = first_link_of(entry).index();
  for (const std::size_t end = link + 2 * links_of(entry); link < end;) {
    const std::size_t number = link / links_in_page;
    precedence = std::min(precedence, precedence_of(slice_of(page_at(number), group).rank, link));
    link = (number + 1) * links_in_page + entry % 2;
  }
  return precedence;
}

void LoadTable::add_to_entries(GroupId group, Entry first, std::size_t count, Load load) {
  const Entry end = first + 2 * count;
  for (Entry entry = first; entry < end;) {
    const std::size_t number = entry / links_in_page;
    Page& page = page_at(number);
    Slice& slice = slice_of(page, group);
    if (!slice.loads) {
      slice.place = static_cast<std::uint32_t>(maxima_[group.index()].of_slices.size());
      maxima_[group.index()].of_slices.emplace_back();
      slice.loads = std::make_unique<std::array<Load, links_in_page>>();
      slice.order = entry >= first_bundle_entry_ ? std::make_unique<BundleOrder>() : nullptr;
    }
    std::array<Load, links_in_page>& loads = *slice.loads;
    std::uint64_t touched = 0;
    std::uint64_t emptied = 0;
    for (const Entry page_end = std::min(end, (number + 1) * links_in_page); entry < page_end; entry += 2) {
      const std::size_t offset = entry % links_in_page;
      page.totals[offset] += load;
      loads[offset] += load;
      touched |= bit_at(offset);
      emptied |= loads[offset] == 0 ? bit_at(offset) : 0;
    }
    slice.loaded = (slice.loaded | touched) & ~emptied;
    for_each_bit(slice.order ? touched & ~slice.order->known : 0, [&](std::size_t offset) {
      slice.order->set(offset, enter_bundle(number * links_in_page + offset, group));
    });
    mark_stale(number);
  }
}

void LoadTable::touch(LinkId link) {
  if (const Entry entry = entry_of(link); !has_one_capacity(entry)) {
    take_apart(entry);
  } else if (flows_on(link) > 0) {
    mark_stale(entry / links_in_page);
  }
}

void LoadTable::set_stretch(LinkId link, double stretch) {
  if (const Entry entry = entry_of(link); entry >= first_bundle_entry_) {
    if (stretch == 1) {
      return;
    }
    take_apart(entry);
  }
  const std::size_t number = link.index() / links_in_page;
  std::vector<double>& stretches = pages_[number]->stretches;
  stretches.resize(links_in_page, 1);
  if (std::exchange(stretches[link.index() % links_in_page], stretch) != stretch) {
    mark_stale(number);
  }
}

void LoadTable::mark_stale(std::size_t number) {
  if (!std::exchange(pages_[number]->stale, true)) {
    stale_pages_.push_back(number);
  }
}

void LoadTable::refresh(std::vector<GroupId>& changed) {
  for (const std::size_t number : stale_pages_) {
    refresh_page(number);
  }
  stale_pages_.clear();
  for (const GroupId group : changed_groups_) {
    maxima_[group.index()].settle();
    changed.push_back(group);
  }
  changed_groups_.clear();
}

void LoadTable::refresh_page(std::size_t number) {
  Page& page = *pages_[number];
  page.stale = false;
  const Entry first = number * links_in_page;
  std::array<double, links_in_page> s_per_byte{};
  PageMaximum of_page;
  for (std::size_t offset = 0; offset < links_in_page; ++offset) {
    if (page.totals[offset] != 0) {
      const double flows = static_cast<double>(page.totals[offset]) / one_flow *
                           (page.stretches.empty() ? 1 : page.stretches[offset]);
      s_per_byte[offset] = flows / capacities_[first_link_of(first + offset).index()];
      of_page.consider(offset, s_per_byte[offset]);
    }
  }
  for (const Slice& slice : page.slices) {
    if (!slice.loads) {
      continue;
    }
    PageMaximum own{of_page.s_per_byte, of_page.entries & slice.loaded};
    if (own.entries == 0) {
      own = {};
      for_each_bit(slice.loaded, [&](std::size_t offset) { own.consider(offset, s_per_byte[offset]); });
    }
    GroupMaxima& maxima = maxima_[slice.group.index()];
    if (maxima.set(slice.place, {own.s_per_byte, slice.precedence_among(own.entries, first)}) &&
        !std::exchange(maxima.changed, true)) {
      changed_groups_.push_back(slice.group);
    }
  }
}

// Questions

double LoadTable::slowest_s_per_byte(GroupId group) const {
  const GroupMaxima& maxima = maxima_[group.index()];
  return maxima.of_slices[maxima.slowest].s_per_byte;
}

LinkId LoadTable::slowest_link(GroupId group) const {
  const GroupMaxima& maxima = maxima_[group.index()];
  return LinkId(static_cast<std::uint32_t>(maxima.of_slices[maxima.slowest].precedence));
}

double LoadTable::flows_on(LinkId link) const {
  const Entry entry = entry_of(link);
  const std::unique_ptr<Page>& page = pages_[entry / links_in_page];
  return page ? static_cast<double>(page->totals[entry % links_in_page]) / one_flow : 0;
}

double LoadTable::s_per_byte_alone(LinkId link) const {
  const double flows = flows_on(link);
  return flows > 0 ? flows / capacities_[link.index()] : 0;
}

double LoadTable::stretch_on(LinkId link) const {
  const std::unique_ptr<Page>& page = pages_[link.index() / links_in_page];
  return page && !page->stretches.empty() ? page->stretches[link.index() % links_in_page] : 1;
}

void LoadTable::for_each_load(const LoadVisitor& visit) const {
  for (const std::size_t page : pages_in_use_) {
    for_each_load_in_page(page, visit);
  }
}

void LoadTable::for_each_load_in_page(std::size_t page, const LoadVisitor& visit) const {
  if (!pages_[page]) {
    return;
  }
  if (const std::size_t bundle = bundle_from(page * links_in_page / 2);
      bundle < bundles_.size() && 2 * bundles_[bundle].first.index() < (page + 1) * links_in_page) {
    for_each_bundled_load(page, visit);
    return;
  }
  for (const Slice& slice : pages_[page]->slices) {
    for_each_bit(slice.loaded, [&](std::size_t offset) {
      visit(LinkId(page * links_in_page + offset), slice.group,
            static_cast<double>((*slice.loads)[offset]) / one_flow);
    });
  }
}

void LoadTable::for_each_bundled_load(std::size_t page, const LoadVisitor& visit) const {
  const std::size_t first = page * links_in_page;
  std::array<Entry, links_in_page> entries{};
  for (std::size_t offset = 0; offset < links_in_page; ++offset) {
    // Most links are in the same bundle as the one before them.
    const bool goes_on = offset >= 2 && first + offset < first_link_of(entries[offset - 2]).index() +
                                                             2 * links_of(entries[offset - 2]);
    entries[offset] = goes_on ? entries[offset - 2] : entry_of(LinkId(first + offset));
  }
  for (const Slice& own : pages_[page]->slices) {
    std::size_t number = page;
    const Slice* slice = &own;
    for (std::size_t offset = 0; offset < links_in_page; ++offset) {
      if (const std::size_t wanted = entries[offset] / links_in_page;
          std::exchange(number, wanted) != wanted) {
        const std::vector<Slice>& slices = pages_[number]->slices;
        const auto found = std::ranges::find(slices, own.group, &Slice::group);
        slice = found != slices.end() ? &*found : nullptr;
      }
      if (slice != nullptr && (slice->loaded & bit_at(entries[offset] % links_in_page)) != 0) {
        visit(LinkId(first + offset), own.group,
              static_cast<double>((*slice->loads)[entries[offset] % links_in_page]) / one_flow);
      }
    }
  }
}

}  // namespace fleetdrill
