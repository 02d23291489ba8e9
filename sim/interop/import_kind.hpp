#pragma once

#include <cstddef>
#include <filesystem>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "models/core/value.hpp"
#include "sim/interop/import_account.hpp"
#include "sim/interop/import_request.hpp"

namespace fleetdrill {

struct Scenario;

/// One file that the command line names. It is read on demand, so that many need not be in memory at once.
struct ImportFile {
  /// "-" is standard input.
  explicit ImportFile(const std::string& operand);

  /// As `read_text_file` gives it. Standard input can be read only once.
  [[nodiscard]] std::string read() const;
  /// Throws InputError that names the file, and the line unless it is 0.
  [[noreturn]] void reject(std::size_t line, std::string_view why) const;

  /// For messages.
  std::string name;
  std::filesystem::path path;
};

/// All that a kind works from.
struct ImportJob {
  /// Never empty.
  std::vector<ImportFile> files;
  ImportRequest request;
  /// The one that `--scenario` names, checked, or null.
  const Scenario* scenario = nullptr;
};

inline constexpr std::size_t any_number_of_files = std::numeric_limits<std::size_t>::max();

/// The cluster's name where `--cluster` gives none.
inline constexpr std::string_view default_imported_cluster = "site";

/// One format of operators' files. A new one is one file and one line in `import_kinds`.
struct ImportKind {
  std::string_view name;
  /// A whole command line, for the help.
  std::string_view example;
  /// Only those that have an effect on it.
  std::vector<ImportOption> options;
  std::size_t most_files = 1;
  /// Gives a scenario, or a part of one that a scenario can include. Throws InputError.
  Value (*read)(const ImportJob& job, ImportAccount& account) = nullptr;
};

const std::vector<ImportKind>& import_kinds();

}  // namespace fleetdrill
