#include <algorithm>
#include <array>
#include <optional>

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/opened_scenario.hpp"
#include "cli/terminal.hpp"
#include "models/core/errors.hpp"
#include "models/core/parameters.hpp"
#include "sim/files/json_writer.hpp"
#include "sim/interop/import_kind.hpp"
#include "sim/studies/figures.hpp"

namespace fleetdrill {
namespace {

using ImportField = std::optional<std::string> ImportRequest::*;

struct ImportFlag {
  ImportOption id;
  ImportField field;
  Option option;
};

template <ImportField Field>
void apply_import_text(Options& options, const std::string& text) {
  if (text.empty()) {
    throw InputError("its value is empty");
  }
  options.imported.*Field = text;
}

template <ImportField Field>
constexpr ImportFlag import_flag(ImportOption id, std::string_view name, std::string_view value_name,
                                 std::string_view help) {
  return {id, Field, {name, value_name, help, apply_import_text<Field>}};
}

constexpr std::array import_flags = {
    import_flag<&ImportRequest::cluster>(ImportOption::Cluster, "--cluster", "NAME",
                                         "The cluster that the file is about"),
    import_flag<&ImportRequest::node>(ImportOption::Node, "--node", "PRESET",
                                      "The kind of its nodes, such as h100"),
    import_flag<&ImportRequest::tables>(ImportOption::Tables, "--tables", "FILE",
                                        "The switches' forwarding tables, from dump_fts"),
    import_flag<&ImportRequest::host>(ImportOption::Host, "--host", "NAME",
                                      "The host, where the file names none"),
    import_flag<&ImportRequest::scenario>(ImportOption::Scenario, "--scenario", "FILE",
                                          "A scenario that has the hosts, and the approved profile"),
    import_flag<&ImportRequest::since>(ImportOption::Since, "--since", "TIME",
                                       "Leave out what came before this"),
    import_flag<&ImportRequest::until>(ImportOption::Until, "--until", "TIME",
                                       "Leave out what came after this"),
};

const ImportKind& kind_named(const std::string& name) {
  const auto found = std::ranges::find(import_kinds(), name, &ImportKind::name);
  if (found == import_kinds().end()) {
    throw InputError(
        fmt::format("{} is not a KIND of file. {}", quote(name), suggest(name, names_of(import_kinds()))));
  }
  return *found;
}

void refuse_idle_options(const ImportKind& kind, const ImportRequest& request) {
  for (const ImportFlag& flag : import_flags) {
    const auto uses = [&](const ImportKind& one) { return std::ranges::count(one.options, flag.id) > 0; };
    if (!(request.*flag.field) || uses(kind)) {
      continue;
    }
    std::vector<ImportKind> users;
    std::ranges::copy_if(import_kinds(), std::back_inserter(users), uses);
    throw InputError(fmt::format("{} has no effect on 'import {}'; it is an option of {}", flag.option.name,
                                 kind.name, fmt::join(names_of(users), ", ")));
  }
}

std::vector<ImportFile> files_to_import(const ImportKind& kind, const Options& options) {
  const std::vector<std::string> names(options.operands.begin() + 1, options.operands.end());
  if (names.empty()) {
    throw InputError(fmt::format("FILE is missing, as in: {}", kind.example));
  }
  if (names.size() > kind.most_files) {
    throw InputError(fmt::format("'import {}' takes at most {}, but found {}", kind.name,
                                 counted(kind.most_files, "file"), names.size()));
  }
  if (std::ranges::count(names, "-") + (options.imported.tables == "-" ? 1 : 0) > 1) {
    throw InputError("'-' is given more than once, but standard input can be read only once");
  }
  return {names.begin(), names.end()};
}

ExitCode import_files(const Options& options) {
  const ImportKind& kind = kind_named(options.operands.front());
  refuse_idle_options(kind, options.imported);
  ImportJob job{.files = files_to_import(kind, options), .request = options.imported};
  std::optional<Scenario> scenario;
  if (const std::optional<std::string>& file = job.request.scenario) {
    job.scenario = &scenario.emplace(read_scenario(read_with_overrides(*file, {}), folder_of(*file)));
  }
  ImportAccount account;
  const std::string json = to_json(kind.read(job, account)) + "\n";
  for (const auto& [label, text] : account.remarks()) {
    tell(label, text);
  }
  print(json);
  return ExitCode::Done;
}

}  // namespace

Command import_command() {
  static const std::string operand_help = fmt::format("KIND is one of: {}. The FILE '-' is standard input",
                                                      fmt::join(names_of(import_kinds()), ", "));
  Command command{.name = "import",
                  .summary = "Print a scenario, or a part of one, made from an operator's file",
                  .examples = {"fleetdrill import ibnetdiscover fabric.txt > fabric.json"},
                  .execute = import_files,
                  .operand = "KIND FILE...",
                  .operand_help = operand_help,
                  .most_operands = any_number_of_files,
                  .operand_choices = names_of(import_kinds())};
  for (const ImportFlag& flag : import_flags) {
    command.options.push_back(flag.option);
  }
  Option always_json = json_option;
  always_json.help = "Print one JSON object, which this command always does";
  command.options.push_back(always_json);
  for (const ImportKind& kind : import_kinds()) {
    command.examples.push_back(kind.example);
  }
  return command;
}

}  // namespace fleetdrill
