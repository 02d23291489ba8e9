#include "cli/fit_text.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "sim/calibration/fit_summary.hpp"
#include "sim/studies/figures.hpp"

namespace fleetdrill {
namespace {

using enum Align;

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string amount(double value, std::string_view unit) {
  if (unit == "s" || unit == "B" || unit == "B/s") {
    const Dimension of_bytes = unit == "B" ? Dimension::Size : Dimension::Bandwidth;
    return format_quantity(value, unit == "s" ? Dimension::Time : of_bytes);
  }
  return unit == "share" ? percent(value) : fmt::format("{:.3g}{}{}", value, unit.empty() ? "" : " ", unit);
}

std::string errors_text(const std::vector<DataSet>& sets, const std::string& file) {
  Table table({Left, Right, Right, Right, Right, Right, Right}, 2);
  table.add({"Error", "Points", "Median before", "Median", "Worst", "Median unseen", "Worst unseen"});
  for (const DataSet& set : sets) {
    if (set.file == file) {
      const std::optional<ErrorSummary> unseen = set.fitted ? set.cross_validated : set.after;
      table.add({set.name, std::to_string(set.residuals.size()), percent(set.before.median),
                 percent(set.after.median), percent(set.after.worst), unseen ? percent(unseen->median) : "-",
                 unseen ? percent(unseen->worst) : "-"});
    }
  }
  return table.render();
}

std::string residuals_text(const std::vector<DataSet>& sets, const std::string& file, std::size_t most) {
  Table table({Right, Right, Right, Right, Left}, 2);
  table.add({"Line", "Measured", "Predicted", "Error", "Residuals, the worst of each kind first"});
  for (const DataSet& set : sets) {
    for (std::size_t index = 0; set.file == file && index < std::min(most, set.residuals.size()); ++index) {
      const Residual& point = *set.residuals[index];
      table.add({std::to_string(point.origin.line), amount(point.measured, "s"), amount(point.predicted, "s"),
                 fmt::format("{:+.1f}%", 100 * (point.predicted / point.measured - 1)), point.label});
    }
  }
  return table.render();
}

std::string file_text(const FileSummary& file, const std::vector<DataSet>& sets, std::size_t most_residuals) {
  std::string text =
      paragraph(fmt::format("{}: {}, {}{}", file.name, file.kind, counted(file.points, "point"),
                            file.fitted ? "" : ", left out of the fit"));
  Table skipped({Left, Right, Left}, 2);
  for (const SkipCount& skip : file.skipped) {
    skipped.add({"Skipped", std::to_string(skip.count),
                 skip.first_line > 0 ? fmt::format("{} (first on line {})", skip.reason, skip.first_line)
                                     : skip.reason});
  }
  text += skipped.render();
  if (file.points > 0) {
    text += "\n" + errors_text(sets, file.name) + "\n" + residuals_text(sets, file.name, most_residuals);
  }
  return text + "\n";
}

std::string kept_text(const Fit& fit, Determination verdict, std::string_view why) {
  std::vector<std::string> names;
  for (const ParamResult& param : fit.params) {
    if (param.verdict == verdict) {
      names.push_back(param.name);
    }
  }
  return names.empty()
             ? ""
             : "\n" +
                   paragraph(fmt::format("Not determined, and kept, {}: {}.", why, fmt::join(names, ", ")));
}

std::string params_text(const Fit& fit) {
  Table table({Left, Right, Right, Right});
  table.add({"Fitted parameter", "Before", "Now", "Standard error"});
  for (const ParamResult& param : fit.params) {
    if (is_fitted(param.verdict)) {
      table.add({param.name, amount(param.start, param.unit), amount(param.value, param.unit),
                 param.verdict == Determination::AtBound ? "at its bound"
                                                         : amount(param.standard_error, param.unit)});
    }
  }
  return table.render() +
         kept_text(fit, Determination::Confounded, "because the data cannot tell them from the above") +
         kept_text(fit, Determination::Untouched, "because the data hardly depend on them");
}

}  // namespace

std::string fit_text(const Fit& fit, std::size_t most_residuals) {
  const std::vector<DataSet> sets = data_sets_of(fit);
  std::string text;
  for (const FileSummary& file : fit.files) {
    text += file_text(file, sets, most_residuals);
  }
  text += paragraph(
      "An error is predicted over measured time, less 1. 'Unseen' is from a fit without the point's whole "
      "group (a matrix, a scale, a model), or '-' if there was no other group.");
  return text + "\n" + params_text(fit);
}

}  // namespace fleetdrill
