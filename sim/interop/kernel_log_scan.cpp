#include "sim/interop/kernel_log_scan.hpp"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/files/text.hpp"
#include "sim/files/text_file.hpp"
#include "sim/interop/kernel_log_line.hpp"

namespace fleetdrill {
namespace {

using Form = LogStamp::Form;
using Kind = GpuMessage::Kind;
using Writer = KernelLogLine::Writer;

constexpr std::size_t largest_log_bytes = 1'000'000'000;
/// Lines of one boot are out of order by far less than this.
constexpr std::int64_t most_disorder_micros = 10 * microseconds_in_s;
/// Assumed. It is also just long enough to part two incidents.
constexpr std::int64_t reboot_micros = 600 * microseconds_in_s;

/// By file: the host that its name or its folder's name stands for. Empty unless those tell the files apart.
std::vector<std::string> hosts_in_names(const std::vector<ImportFile>& files) {
  for (const bool by_folder : {false, true}) {
    std::vector<std::string> hosts;
    for (const ImportFile& file : files) {
      const std::string name = (by_folder ? file.path.parent_path() : file.path).filename().string();
      hosts.push_back(by_folder ? name : name.substr(0, name.find('.')));
    }
    if (files.size() > 1 && std::set(hosts.begin(), hosts.end()).size() == files.size() &&
        std::ranges::all_of(hosts, is_plain_host_name)) {
      return hosts;
    }
  }
  return std::vector<std::string>(files.size());
}

bool is_rule_of_dashes(std::string_view line) {
  constexpr std::size_t fewest = 5;
  line = trim_blanks(line);
  return line.size() >= fewest && line.find_first_not_of('-') == std::string_view::npos;
}

class KernelLogScanner {
 public:
  KernelLogScanner(const ImportJob& job, ImportAccount& account)
      : job_(job), account_(account), named_hosts_(hosts_in_names(job.files)) {}

  KernelLogScan scan() && {
    for (file_ = 0; file_ < job_.files.size(); ++file_) {
      scan_file();
    }
    if (!found_log_) {
      job_.files.front().reject(0, fmt::format("no line{} is one of dmesg, /dev/kmsg, journalctl or syslog",
                                               job_.files.size() > 1 ? " of it or of the other files" : ""));
    }
    for (GpuErrorLine& error : scan_.errors) {
      error.stamp.micros -= error.stamp.form == Form::Uptime ? first_uptimes_.at(error.host) : 0;
    }
    if (job_.request.host && !used_given_host_ && !scan_.errors.empty()) {
      account_.warn("--host has no effect, since every GPU error names its own host");
    }
    return std::move(scan_);
  }

 private:
  /// What the earlier lines of one host in this file leave for the next.
  struct HostThread {
    LogStamp stamp;
    /// What earlier boots add to an uptime.
    std::int64_t booted_micros = 0;
    std::optional<GpuErrorLine> introduction;
  };

  [[nodiscard]] const ImportFile& file() const { return job_.files[file_]; }
  void skip(std::string_view why) { account_.skip(why, file().name, line_); }

  void scan_file() {
    const std::string text = read_log_file(file().path, largest_log_bytes);
    const std::vector<std::string_view> lines = lines_of(text);
    threads_.clear();
    block_host_.clear();
    last_host_.clear();
    last_month_ = 0;
    const bool found_before = std::exchange(found_log_, false);
    std::size_t next_heading = 2;
    for (line_ = 1; line_ <= lines.size(); ++line_) {
      // clush -b and dshbak put a host's name between two rules.
      if (line_ >= next_heading && line_ < lines.size() && is_rule_of_dashes(lines[line_ - 2]) &&
          is_rule_of_dashes(lines[line_])) {
        next_heading = line_ + 3;
        const std::string_view heading = trim_blanks(lines[line_ - 1]);
        block_host_ = heading.substr(0, heading.find(' '));
      }
      scan_line(read_kernel_log_line(lines[line_ - 1]));
    }
    scan_.lines += lines.size();
    if (!found_log_ && job_.files.size() > 1) {
      account_.warn(fmt::format("{} has no line of a kernel log", file().name));
    }
    found_log_ = found_log_ || found_before;
  }

  /// Empty if nothing names one.
  [[nodiscard]] std::string host_in(const KernelLogLine& line) const {
    if (!line.prefix_host.empty() || !block_host_.empty()) {
      return line.prefix_host.empty() ? block_host_ : line.prefix_host;
    }
    return line.stamp.form == Form::None && line.host.empty() ? last_host_ : line.host;
  }

  void scan_line(const KernelLogLine& line) {
    const GpuMessage message = read_gpu_message(line.message);
    const std::string own_host = host_in(line);
    const std::string host = own_host.empty() ? job_.request.host.value_or(named_hosts_[file_]) : own_host;
    HostThread& thread = threads_[host];
    if (line.stamp.form != Form::None) {
      last_host_ = line.host;
      follow_clock(line.stamp, host, thread);
    }
    found_log_ = found_log_ || line.writer != Writer::Unknown;
    if (line.writer != Writer::Kernel && message.kind != Kind::Other) {
      refuse_or_skip_quotation(line);
      return;
    }
    if (message.address && line.writer != Writer::Unknown) {
      scan_.gpus[host].insert(*message.address);
    }
    if (message.kind == Kind::Other) {
      skip(line.writer == Writer::Unknown ? "not a line of a log" : "no GPU error");
      return;
    }
    GpuErrorLine error{file_, line_, host, thread.stamp, message};
    error.stamp.micros += error.stamp.form == Form::Uptime ? thread.booted_micros : 0;
    if (is_new_error(error, thread)) {
      account_for_host(line, own_host, host);
      scan_.errors.push_back(std::move(error));
    }
  }

  void follow_clock(const LogStamp& stamp, const std::string& host, HostThread& thread) {
    if (stamp.form == Form::Uptime) {
      if (thread.stamp.form == Form::Uptime && stamp.micros + most_disorder_micros < thread.stamp.micros) {
        thread.booted_micros += thread.stamp.micros + reboot_micros;
        account_.assume("an uptime that falls back is a reboot, which took 10 min", file().name, line_);
      }
      std::int64_t& first = first_uptimes_.try_emplace(host, stamp.micros).first->second;
      first = std::min(first, stamp.micros + thread.booted_micros);
    }
    scan_.calendar.observe(stamp, last_month_);
    last_month_ = stamp.form == Form::Yearless ? stamp.month : last_month_;
    thread.stamp = stamp;
  }

  /// To skip an error for the way that its time is written would make a day look better than it was.
  void refuse_or_skip_quotation(const KernelLogLine& line) {
    if (line.writer == Writer::Unknown && read_gpu_message(line.message).kind != Kind::BrokenXid) {
      file().reject(line_, fmt::format("the GPU error in {} has no time that can be read. Print the log with "
                                       "'journalctl -k -o short-iso' or 'dmesg --time-format iso'",
                                       quote(line.message)));
    }
    skip("a GPU error that a program quotes, and not the kernel's own");
  }

  /// Accounts for the line if it is not.
  bool is_new_error(GpuErrorLine& error, HostThread& thread) {
    const Kind kind = error.message.kind;
    if (kind == Kind::Lost && !error.message.address) {
      join_introduction(error, thread);
    }
    if (kind == Kind::Introduction) {
      thread.introduction = error;
      skip("no GPU error");
    } else if (kind == Kind::FailedStart) {
      skip("the driver could not start a GPU, which may or may not be its fault");
    } else if (kind != Kind::SwitchError && !error.message.address) {
      skip("a GPU error that lacks its PCI address or its Xid");
      account_.warn("an incident may be missing, since a line is cut short or filtered out", file().name,
                    line_);
    } else if (error.stamp.form == Form::Uptime && is_repeated(error, thread)) {
      skip("the same error at the same uptime as an earlier line");
    } else {
      return true;
    }
    return false;
  }

  /// The driver spreads that message over three lines.
  static void join_introduction(GpuErrorLine& error, HostThread& thread) {
    if (const std::optional<GpuErrorLine> introduction = std::exchange(thread.introduction, std::nullopt)) {
      error.message.address = introduction->message.address;
    }
  }

  /// Two dumps of one boot would otherwise look like two boots with the same errors.
  bool is_repeated(const GpuErrorLine& error, const HostThread& thread) {
    const auto [entry, is_new] = uptimes_seen_.try_emplace(
        {error.host, thread.stamp.micros, error.message.address.value_or(0)}, file_, thread.booted_micros);
    return !is_new && entry->second != std::pair(file_, thread.booted_micros);
  }

  void account_for_host(const KernelLogLine& line, const std::string& own_host, const std::string& host) {
    const auto short_name = [](std::string_view name) { return name.substr(0, name.find('.')); };
    if (host.empty()) {
      file().reject(line_,
                    "the line names no host. Give --host NAME, or name each of several files after its host");
    }
    if (!own_host.empty() && !is_plain_host_name(own_host)) {
      file().reject(line_, fmt::format("{} is not one host. Run clush without -b", quote(own_host)));
    }
    if (own_host.empty() && !job_.request.host) {
      account_.assume("where lines name no host, it is the name of their file or folder", file().name, line_);
    }
    if (!line.host.empty() && short_name(line.host) != short_name(host)) {
      account_.assume("where a line names two hosts, it is the one that pdsh or clush added", file().name,
                      line_);
    }
    used_given_host_ = used_given_host_ || own_host.empty();
  }

  const ImportJob& job_;
  ImportAccount& account_;
  std::vector<std::string> named_hosts_;
  KernelLogScan scan_;
  bool found_log_ = false;
  bool used_given_host_ = false;
  std::map<std::string, std::int64_t> first_uptimes_;
  /// From a host, an uptime and an address to the file and the boot that first had them.
  std::map<std::tuple<std::string, std::int64_t, PciAddress>, std::pair<std::size_t, std::int64_t>>
      uptimes_seen_;

  // These are of the present file.
  std::size_t file_ = 0;
  std::size_t line_ = 0;
  std::map<std::string, HostThread> threads_;
  std::string block_host_;
  std::string last_host_;
  int last_month_ = 0;
};

}  // namespace

KernelLogScan scan_kernel_logs(const ImportJob& job, ImportAccount& account) {
  return KernelLogScanner(job, account).scan();
}

}  // namespace fleetdrill
