#include "sim/files/text_file.hpp"

#include <algorithm>
#include <cerrno>
#include <string_view>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "models/core/units.hpp"
#include "sim/files/descriptor.hpp"
#include "sim/files/text.hpp"

namespace fleetdrill {
namespace {

[[noreturn]] void refuse(const std::filesystem::path& path, std::string_view why) {
  throw InputError(fmt::format("{}: {}", path.string(), why));
}

[[noreturn]] void refuse_after(const std::filesystem::path& path, std::string_view good,
                               std::string_view why) {
  throw InputError(fmt::format("{}, line {}: {}", path.string(), std::ranges::count(good, '\n') + 1, why));
}

std::string read_bytes(const std::filesystem::path& path, std::size_t largest_bytes) {
  if (path.empty()) {
    throw InputError("a file's name is empty");
  }
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid()) {
    refuse(path, errno == ENOENT ? "there is no such file" : "cannot open it: " + system_complaint());
  }
  const auto require_fitting = [&](std::uintmax_t size) {
    if (size > largest_bytes) {
      refuse(path, fmt::format("the file is larger than the limit of {}",
                               format_quantity(static_cast<double>(largest_bytes), Dimension::Size)));
    }
  };
  // A pipe has no size, and is refused only once that much has come.
  std::error_code has_no_size;
  const std::uintmax_t size = std::filesystem::file_size(path, has_no_size);
  require_fitting(has_no_size ? 0 : size);
  std::string bytes;
  for (std::ptrdiff_t count = 1; count != 0;) {
    count = read_some(file.number(), bytes);
    if (count < 0 && errno == EISDIR) {
      refuse(path, "this is a folder, not a file");
    }
    if (count < 0) {
      throw EnvironmentError(fmt::format("{}: cannot read it: {}", path.string(), system_complaint()));
    }
    require_fitting(bytes.size());
  }
  return bytes;
}

std::string from_utf16(std::string_view bytes, bool big_endian, const std::filesystem::path& path) {
  std::string text;
  const auto take_unit = [&]() -> char32_t {
    if (bytes.size() < 2) {
      refuse_after(path, text, "the UTF-16 text ends inside a character");
    }
    const char32_t high = static_cast<unsigned char>(bytes[big_endian ? 0 : 1]);
    const char32_t low = static_cast<unsigned char>(bytes[big_endian ? 1 : 0]);
    bytes.remove_prefix(2);
    return high << 8U | low;
  };
  while (!bytes.empty()) {
    char32_t character = take_unit();
    if (character >= 0xD800 && character < 0xE000) {
      const char32_t second = take_unit();
      if (character >= 0xDC00 || second < 0xDC00 || second >= 0xE000) {
        refuse_after(path, text, "this is not valid UTF-16; save the file as UTF-8");
      }
      character = 0x10000 + ((character - 0xD800) << 10U) + (second - 0xDC00);
    }
    append_character(text, character);
  }
  return text;
}

std::string to_utf8(std::string_view bytes, const std::filesystem::path& path) {
  // Without a mark, UTF-16 shows in the zero byte that goes with each of its first ASCII letters.
  const auto zero_at = [&](std::size_t first) {
    return bytes.size() >= 4 && bytes[first] == 0 && bytes[first + 2] == 0 && bytes[1 - first] != 0;
  };
  if (bytes.starts_with("\xFF\xFE") || zero_at(1)) {
    return from_utf16(bytes, false, path);
  }
  if (bytes.starts_with("\xFE\xFF") || zero_at(0)) {
    return from_utf16(bytes, true, path);
  }
  return std::string(bytes);
}

std::string with_plain_line_ends(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  bool after_return = false;
  for (const char letter : text) {
    if (letter != '\n' || !after_return) {
      plain += letter == '\r' ? '\n' : letter;
    }
    after_return = letter == '\r';
  }
  return plain;
}

std::string read_unchecked_text(const std::filesystem::path& path, std::size_t largest_bytes) {
  const std::string bytes = read_bytes(path, largest_bytes);
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0")) {
    refuse(path, "this is a workbook or an archive, not text; save a table as CSV");
  }
  if (bytes.starts_with("\x1F\x8B")) {
    refuse(path, "this file is compressed; unpack it with gunzip");
  }
  std::string text = with_plain_line_ends(to_utf8(bytes, path));
  constexpr std::string_view byte_order_mark = "\uFEFF";
  std::size_t start = 0;
  while (std::string_view(text).substr(start).starts_with(byte_order_mark)) {
    start += byte_order_mark.size();
  }
  text.erase(0, start);
  // Old Windows tools end a file with Ctrl-Z.
  if (text.ends_with('\x1A')) {
    text.pop_back();
  }
  return text;
}

}  // namespace

std::string read_log_file(const std::filesystem::path& path, std::size_t largest_bytes) {
  std::string text = read_unchecked_text(path, largest_bytes);
  std::erase(text, '\0');
  for (std::size_t start = 0, bad = 0;
       (bad = find_invalid_utf8(std::string_view(text).substr(start))) != std::string::npos;) {
    start += bad;
    text[start] = '?';
  }
  return text;
}

std::string read_text_file(const std::filesystem::path& path, std::size_t largest_bytes) {
  std::string text = read_unchecked_text(path, largest_bytes);
  const std::size_t bad = std::min(find_invalid_utf8(text), text.find('\0'));
  if (bad != std::string::npos) {
    refuse_after(path, std::string_view(text).substr(0, bad),
                 fmt::format("the byte 0x{:02X} is not UTF-8 text; save the file as UTF-8",
                             static_cast<unsigned char>(text[bad])));
  }
  return text;
}

}  // namespace fleetdrill
