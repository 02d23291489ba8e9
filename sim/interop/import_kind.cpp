#include "sim/interop/import_kind.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/files/text_file.hpp"

namespace fleetdrill {

ImportFile::ImportFile(const std::string& operand)
    : name(operand == "-" ? "standard input" : operand), path(operand == "-" ? "/dev/stdin" : operand) {}

std::string ImportFile::read() const { return read_text_file(path); }

void ImportFile::reject(std::size_t line, std::string_view why) const {
  throw InputError(line == 0 ? fmt::format("{}: {}", name, why)
                             : fmt::format("{}, line {}: {}", name, line, why));
}

}  // namespace fleetdrill
