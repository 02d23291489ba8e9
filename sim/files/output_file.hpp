#pragma once

#include <filesystem>
#include <string_view>

namespace fleetdrill {

/// Readers see the old file or the whole new one, even if the disk fills up or the user presses Ctrl-C.
/// Throws EnvironmentError.
void write_file_atomically(const std::filesystem::path& path, std::string_view content);

/// Makes the folder if it is missing, and proves that a file can be written there, so that long work is not
/// done in vain. Throws EnvironmentError.
void prepare_output_folder(const std::filesystem::path& folder);

/// Throws EnvironmentError with the cause for which the last system call failed.
[[noreturn]] void refuse_to_write(const std::filesystem::path& path);

}  // namespace fleetdrill
