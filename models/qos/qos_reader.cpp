#include "models/qos/qos_reader.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "models/core/errors.hpp"

namespace fleetdrill {
namespace {

/// What a technology calls its levels, how many it has, and how many queues.
struct Levels {
  std::string_view owner;
  std::string_view noun;
  int count = 0;
  std::size_t queues = 0;
};

// InfiniBand has 16 service levels and up to 15 virtual lanes for data (NVIDIA's MLNX_OFED manual, "Quality
// of Service"). An IEEE 802.1Q priority has three bits. The WAN is assumed to have three too, as MPLS does.
constexpr Levels infiniband_levels{"InfiniBand", "service level", 16, 15};
constexpr Levels roce_levels{"RoCE", "priority", 8, 8};
constexpr Levels wan_levels{"a WAN", "level", 8, 8};

const Section& qos_section() {
  static const Section section{
      "policies.NAME.qos",
      "How each link is divided among traffic classes: guarantees first, then the `strict` classes in order, "
      "then the rest by weight, and nobody above their cap. Within a class, flows share max-min fairly.",
      {
          {"weights", ParamType::Nested,
           "From class to its weight. Backlogged classes share a link by weight, however many flows each "
           "has. "
           "A class that is not named has weight 1"},
          {"strict", ParamType::Nested, "A list of classes that go before all others, highest first"},
          {"guarantees", ParamType::Nested,
           "From class to the share of each link that it gets if it wants it, even against `strict` classes"},
          {"caps", ParamType::Nested,
           "From class to the most of each link that it may take, even of an idle one"},
          {"domains", ParamType::Nested,
           "From a cluster's name, or `wan`, to its mapping. A domain that is not named keeps every class"},
      }};
  return section;
}

const Section& domain_section() {
  static const Section section{
      "policies.NAME.qos.domains.DOMAIN",
      "How one cluster, or the WAN, maps classes to its levels. Classes on one level share its queue.",
      {
          {"levels", ParamType::Nested,
           "From class to its InfiniBand service level (0 to 15), RoCE priority or WAN level (0 to 7). Level "
           "0 "
           "carries unmarked traffic, and the classes that are left out"},
          {"unmapped",
           ParamType::Choice,
           "What happens to the marking of a class that is left out. `erase`: it is unmarked for the rest of "
           "its "
           "way. `preserve`: later domains see it again, as through a tunnel",
           "erase",
           {},
           {"erase", "preserve"}},
      }};
  return section;
}

/// Reads an object from classes to numbers like `value`.
std::map<ClassId, double> read_by_class(const Input& input, const ClassNames& classes, Param value) {
  Section section;
  const std::vector<std::pair<std::string, Input>> entries = input.named();
  for (const auto& [name, entry] : entries) {
    find_class(classes, name, entry);
    value.name = name;
    section.params.push_back(value);
  }
  std::map<ClassId, double> numbers;
  for (const auto& [name, entry] : entries) {
    numbers[find_class(classes, name, entry)] = Fields(input, section).number(name);
  }
  return numbers;
}

std::vector<QueueRule> read_class_rules(const Fields& fields, const ClassNames& classes) {
  const std::vector<Input> strict = fields.list("strict");
  const int weighted_rank = static_cast<int>(strict.size());
  std::vector<QueueRule> rules(classes.size(), {.rank = weighted_rank});
  int rank = 0;
  for (const Input& name : strict) {
    if (std::exchange(rules[find_class(classes, name.text(), name).index()].rank, rank++) != weighted_rank) {
      name.reject(fmt::format("{} is listed twice", quote(name.text())));
    }
  }
  for (const auto& [id, weight] :
       read_by_class(fields.object("weights"), classes, {.type = ParamType::Number, .range = {0.001, 1e4}})) {
    if (rules[id.index()].rank != weighted_rank) {
      fields.reject("weights", fmt::format("{} is in 'strict', so a weight would have no effect on it",
                                           quote(classes[id.index()])));
    }
    rules[id.index()].weight = weight;
  }
  const Param share{.type = ParamType::Share, .range = {1e-6, 1}};
  for (const auto& [id, cap] : read_by_class(fields.object("caps"), classes, share)) {
    rules[id.index()].cap = cap;
  }
  double guaranteed = 0;
  for (const auto& [id, guarantee] : read_by_class(fields.object("guarantees"), classes, share)) {
    if (guarantee > rules[id.index()].cap) {
      fields.reject("guarantees",
                    fmt::format("{} is guaranteed more than its cap", quote(classes[id.index()])));
    }
    guaranteed += rules[id.index()].guarantee = guarantee;
  }
  if (guaranteed > 1 + 1e-12) {
    fields.reject("guarantees",
                  fmt::format("they sum to {:g}%, which is more than a link has", 100 * guaranteed));
  }
  return rules;
}

/// Builds the domains from what each class is promised.
class DomainReader {
 public:
  DomainReader(const Fields& qos, const ClassNames& classes)
      : qos_(qos), classes_(classes), class_rules_(read_class_rules(qos, classes)) {}

  [[nodiscard]] QosDomain keeping_all(const std::string& name, const Levels& levels) const {
    std::map<ClassId, double> level_of;
    for (std::size_t id = 0; id < classes_.size(); ++id) {
      if (classes_[id] != unmarked_class) {
        level_of.emplace(ClassId(id), level_of.size() + 1);
      }
    }
    if (level_of.size() >= levels.queues) {
      qos_.self().reject(fmt::format(
          "{} cannot keep {} classes apart: {} has {} queues, and one is for unmarked traffic. Map them in "
          "'domains.{}.levels'",
          name, level_of.size(), levels.owner, levels.queues, name));
    }
    return domain_of(members_by_level(level_of));
  }

  [[nodiscard]] QosDomain read(const Input& input, const std::string& name, const Levels& levels) const {
    const Fields fields(input, domain_section());
    const std::map<ClassId, double> level_of = read_levels(fields, levels);
    const bool erases = fields.choice("unmapped") == 0;
    const Members members = members_by_level(level_of);
    if (members.size() > levels.queues) {
      fields.reject("levels", fmt::format("that takes {} queues, level 0 included, but {} has {}",
                                          members.size(), levels.owner, levels.queues));
    }
    for (const auto& [level, sharing] : members) {
      if (sharing.size() > 1) {
        input.warn(fmt::format("the classes {} share {} {} in {}, so nothing tells them apart there",
                               fmt::join(quoted(sharing), " and "), levels.noun, level, name));
      }
    }
    QosDomain domain = domain_of(members);
    for (std::size_t id = 0; id < classes_.size(); ++id) {
      if (!level_of.contains(ClassId(id)) && classes_[id] != unmarked_class) {
        domain.erases[id] = erases;
        input.warn(
            fmt::format("the class {} has no {} in {}, so it shares the queue of unmarked traffic there{}",
                        quote(classes_[id]), levels.noun, name,
                        erases ? ", and loses its marking for the rest of its way" : ""));
      }
    }
    return domain;
  }

 private:
  /// The classes whose promises each level's queue keeps. Level 0 is always there.
  using Members = std::map<int, std::vector<ClassId>>;

  [[nodiscard]] std::map<ClassId, double> read_levels(const Fields& fields, const Levels& levels) const {
    std::map<ClassId, double> level_of =
        read_by_class(fields.input("levels"), classes_, {.type = ParamType::Integer, .range = {0, 1e9}});
    for (const auto& [id, level] : level_of) {
      const std::string& name = classes_[id.index()];
      if (level >= levels.count) {
        fields.reject("levels", fmt::format("{} cannot have {} {}: {} has 0 to {}", quote(name), levels.noun,
                                            level, levels.owner, levels.count - 1));
      }
      if (level != 0 && name == unmarked_class) {
        fields.reject("levels",
                      fmt::format("{} is unmarked traffic, which is always on level 0", quote(name)));
      }
    }
    return level_of;
  }

  [[nodiscard]] Members members_by_level(const std::map<ClassId, double>& level_of) const {
    Members members = {{0, {}}};
    for (std::size_t id = 0; id < classes_.size(); ++id) {
      if (const auto found = level_of.find(ClassId(id)); found != level_of.end()) {
        members[static_cast<int>(found->second)].emplace_back(id);
      } else if (classes_[id] == unmarked_class) {
        members[0].emplace_back(id);
      }
    }
    return members;
  }

  [[nodiscard]] QosDomain domain_of(const Members& members) const {
    QosDomain domain{std::vector<QueueIndex>(classes_.size()), std::vector<bool>(classes_.size()), {}};
    for (const auto& [level, sharing] : members) {
      for (const ClassId id : sharing) {
        domain.queues[id.index()] = static_cast<QueueIndex>(domain.rules.size());
      }
      domain.rules.push_back(rule_of(sharing));
    }
    return domain;
  }

  /// A shared queue gets the best priority of its classes, and the sum of all else.
  [[nodiscard]] QueueRule rule_of(const std::vector<ClassId>& sharing) const {
    QueueRule rule{.rank = static_cast<int>(qos_.list("strict").size())};
    if (sharing.empty()) {
      return rule;
    }
    rule.weight = 0;
    rule.cap = 0;
    for (const ClassId id : sharing) {
      const QueueRule& own = class_rules_[id.index()];
      rule = {std::min(rule.rank, own.rank), rule.weight + own.weight, rule.guarantee + own.guarantee,
              std::min(1.0, rule.cap + own.cap)};
    }
    return rule;
  }

  [[nodiscard]] std::vector<std::string> quoted(const std::vector<ClassId>& ids) const {
    std::vector<std::string> names;
    names.reserve(ids.size());
    for (const ClassId id : ids) {
      names.push_back(quote(classes_[id.index()]));
    }
    return names;
  }

  const Fields& qos_;
  const ClassNames& classes_;
  std::vector<QueueRule> class_rules_;
};

}  // namespace

std::vector<const Section*> qos_sections() { return {&qos_section(), &domain_section()}; }

std::shared_ptr<const Qos> read_qos(const Input& input, const Topology& topology, const ClassNames& classes) {
  const Fields fields(input, qos_section());
  if (input.value().keys().empty()) {
    return nullptr;
  }
  const DomainReader reader(fields, classes);
  std::vector<std::string> names = names_of(topology.clusters());
  if (!topology.wan().empty()) {
    names.emplace_back("wan");
  }
  std::map<std::string, Input> written;
  for (const auto& [name, domain] : fields.object("domains").named()) {
    if (std::ranges::find(names, name) == names.end()) {
      domain.reject(fmt::format("there is no domain {}. {}", quote(name), suggest(name, names)));
    }
    written.emplace(name, domain);
  }
  std::vector<QosDomain> domains;
  const auto add = [&](const std::string& name, const Levels& levels) {
    domains.push_back(written.contains(name) ? reader.read(written.at(name), name, levels)
                                             : reader.keeping_all(name, levels));
  };
  for (const Cluster& cluster : topology.clusters()) {
    add(cluster.name, cluster.technology == Technology::InfiniBand ? infiniband_levels : roce_levels);
  }
  if (topology.wan().empty()) {
    domains.push_back({std::vector<QueueIndex>(classes.size()), std::vector<bool>(classes.size()), {{}}});
  } else {
    add("wan", wan_levels);
  }
  return std::make_shared<const Qos>(topology, std::move(domains));
}

}  // namespace fleetdrill
