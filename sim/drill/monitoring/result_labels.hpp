#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "sim/drill/monitoring/prometheus_client.hpp"
#include "sim/drill/monitoring/rule_files.hpp"
#include "sim/drill/monitoring/rule_manager.hpp"

namespace fleetdrill {

/// One of the sets of labels that a rule gives.
using ResultId = Id<struct ResultTag>;
/// What a rule gave in one evaluation, sorted.
using RuleInstant = std::vector<std::pair<ResultId, double>>;

/// Puts a rule's name and labels on the results of its expression. The rule manager fills in templates.
class ResultLabels {
 public:
  ResultLabels(const PromRule& rule, const RuleManager& manager) : rule_(rule), manager_(manager) {}

  /// One for each of the `times` that the answer covers.
  std::vector<RuleInstant> instants_in(const RangeAnswer& answer, std::size_t times);

  ResultId id_of(PromLabels labels);
  [[nodiscard]] const PromLabels& operator[](ResultId id) const { return *labels_[id.index()]; }

 private:
  /// What a template can read: a result's labels, and its value as text.
  using TemplateInput = std::pair<PromLabels, std::string>;

  [[nodiscard]] PromLabels named(PromLabels labels) const;
  void fill_in_templates(const RangeAnswer& answer, bool reads_value);

  const PromRule& rule_;
  const RuleManager& manager_;
  std::map<PromLabels, ResultId> ids_;
  std::vector<const PromLabels*> labels_;
  std::map<TemplateInput, ResultId> filled_in_;
};

}  // namespace fleetdrill
