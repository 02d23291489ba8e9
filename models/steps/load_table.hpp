#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "models/collectives/step_graph.hpp"
#include "models/topology/cable_bundles.hpp"

namespace fleetdrill {

/// How many flows of one exchange cross each link, and which link holds each group back the most.
///
/// Links are kept in pages of neighbours, each with its own maximum for every group: a max tree of two
/// levels. A change reads its pages again and nothing else, and links that a job does not use cost nothing.
///
/// Each direction of a bundle is one entry, in pages that follow those of the links, until its links first
/// differ in load, capacity or stretch. That changes the cost and no answer.
class LoadTable {
 public:
  /// Flows in fixed point, so that taking away what was added leaves exactly nothing.
  using Load = std::int64_t;
  static constexpr double one_flow = 0x1p40;
  static constexpr std::size_t links_in_page = 64;

  /// Both must outlive it. The bundles are sorted and do not overlap.
  explicit LoadTable(const std::vector<double>& capacities_bytes_per_s,
                     std::span<const CableBundle> bundles = {});
  LoadTable(LoadTable&& other) noexcept;
  ~LoadTable();

  /// To one direction of `count` consecutive cables.
  void add(GroupId group, LinkId first, std::size_t count, Load load);
  /// Says that the link's capacity has changed.
  void touch(LinkId link);
  /// Other traffic makes the link's load take `stretch` times as long.
  void set_stretch(LinkId link, double stretch);
  /// Brings `slowest_s_per_byte` up to date, and appends the groups for which it or `slowest_link` may have
  /// changed.
  void refresh(std::vector<GroupId>& changed);

  /// The time for the group's flows to move one byte each. Infinite if one crosses a dead link.
  [[nodiscard]] double slowest_s_per_byte(GroupId group) const;
  /// Of equally slow ones: the lowest in the page that the group loaded first.
  [[nodiscard]] LinkId slowest_link(GroupId group) const;
  [[nodiscard]] double flows_on(LinkId link) const;
  /// The time for the link's flows to move one byte each, and how many times longer other traffic makes it.
  [[nodiscard]] double s_per_byte_alone(LinkId link) const;
  [[nodiscard]] double stretch_on(LinkId link) const;

  using LoadVisitor = std::function<void(LinkId link, GroupId group, double flows)>;
  using Observer = std::function<void(GroupId group, LinkId first, std::size_t count, double flows)>;
  /// From now on `observer` is told of each `add`, with the change in flows.
  void observe(Observer observer) { observer_ = std::move(observer); }
  void for_each_load(const LoadVisitor& visit) const;
  void for_each_load_in_page(std::size_t page, const LoadVisitor& visit) const;
  /// A page's links start at its number times `links_in_page`.
  [[nodiscard]] const std::vector<std::size_t>& pages_in_use() const { return pages_in_use_; }

 private:
  struct Slice;
  struct Page;
  struct GroupMaxima;
  enum class BundleState : std::uint8_t { Unused, Whole, Apart };
  /// A link's index, or the place of a direction of a bundle.
  using Entry = std::size_t;

  /// The first bundle that ends after the cable, or the number of bundles.
  [[nodiscard]] std::size_t bundle_from(std::size_t cable) const;
  [[nodiscard]] Entry entry_of(LinkId link) const;
  [[nodiscard]] LinkId first_link_of(Entry entry) const;
  [[nodiscard]] std::size_t links_of(Entry entry) const;
  [[nodiscard]] bool has_one_capacity(Entry entry) const;
  /// For a bundle's entry that is about to get a load on all its links alike, or not.
  bool keep_whole(Entry entry, bool is_covered);
  void take_apart(Entry entry);
  Page& page_at(std::size_t number);
  Slice& slice_of(Page& page, GroupId group);
  std::uint64_t enter_bundle(Entry entry, GroupId group);
  void add_to_entries(GroupId group, Entry first, std::size_t count, Load load);
  void mark_stale(std::size_t number);
  void refresh_page(std::size_t number);
  void for_each_bundled_load(std::size_t page, const LoadVisitor& visit) const;

  const std::vector<double>& capacities_;
  std::span<const CableBundle> bundles_;
  Entry first_bundle_entry_;
  /// By entry, from the first of a bundle.
  std::vector<BundleState> bundle_states_;
  std::vector<std::unique_ptr<Page>> pages_;
  std::vector<std::size_t> pages_in_use_;
  std::vector<std::size_t> stale_pages_;
  /// By group.
  std::vector<GroupMaxima> maxima_;
  std::vector<GroupId> changed_groups_;
  Observer observer_;
};

}  // namespace fleetdrill
