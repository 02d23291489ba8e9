#include "sim/studies/child_reply.hpp"

#include <csignal>
#include <cstring>
#include <new>
#include <utility>

#include <fmt/format.h>
#include <sys/wait.h>

#include "models/core/errors.hpp"

namespace fleetdrill {
namespace {

/// Follows the text, after a zero byte, so that a reply that was cut short cannot pass for a whole one.
enum class Ending : char { Done = 'D', BadInput = 'I', Environment = 'E', Bug = 'B' };

std::string sealed(std::string text, Ending ending) {
  text += '\0';
  text += static_cast<char>(ending);
  return text;
}

template <typename Error>
TaskOutcome failure(std::string_view why, const std::string& task_name) {
  return {.failure = std::make_exception_ptr(Error(fmt::format("{} (in the run of {})", why, task_name)))};
}

TaskOutcome death_by(int signal, const std::string& task_name) {
  const std::string how =
      fmt::format("signal {} (SIG{})", signal, sigabbrev_np(signal) != nullptr ? sigabbrev_np(signal) : "RT");
  if (signal == SIGKILL) {
    return failure<EnvironmentError>(
        fmt::format("killed by {}; if memory ran out, a smaller --jobs may help", how), task_name);
  }
  if (signal == SIGTERM || signal == SIGHUP || signal == SIGXCPU) {
    return failure<EnvironmentError>("stopped by " + how, task_name);
  }
  return failure<InternalError>("crashed with " + how, task_name);
}

}  // namespace

std::string pack_reply(const std::function<std::string()>& work) {
  try {
    return sealed(work(), Ending::Done);
  } catch (const InputError& error) {
    return sealed(error.what(), Ending::BadInput);
  } catch (const EnvironmentError& error) {
    return sealed(error.what(), Ending::Environment);
  } catch (const std::bad_alloc&) {
    return sealed("out of memory", Ending::Environment);
  } catch (const std::exception& error) {
    return sealed(error.what(), Ending::Bug);
  } catch (...) {
    return sealed("an exception of unknown type", Ending::Bug);
  }
}

TaskOutcome unpack_reply(std::string bytes, int wait_status, const std::string& task_name) {
  if (WIFSIGNALED(wait_status)) {
    return death_by(WTERMSIG(wait_status), task_name);
  }
  if (WEXITSTATUS(wait_status) != 0 || bytes.size() < 2 || bytes[bytes.size() - 2] != '\0') {
    return failure<InternalError>(
        fmt::format("exited with status {} and no result", WEXITSTATUS(wait_status)), task_name);
  }
  const auto ending = static_cast<Ending>(bytes.back());
  bytes.resize(bytes.size() - 2);
  switch (ending) {
    case Ending::Done:
      return {.reply = std::move(bytes)};
    case Ending::BadInput:
      return failure<InputError>(bytes, task_name);
    case Ending::Environment:
      return failure<EnvironmentError>(bytes, task_name);
    case Ending::Bug:
      break;
  }
  return failure<InternalError>(bytes, task_name);
}

}  // namespace fleetdrill
