#include <csignal>
#include <exception>
#include <filesystem>
#include <new>
#include <string>
#include <vector>

#include "cli/command_line.hpp"
#include "cli/terminal.hpp"
#include "models/core/errors.hpp"
#include "sim/studies/child_processes.hpp"

namespace fleetdrill {
namespace {

ExitCode execute(const std::vector<std::string>& arguments) {
  const std::vector<Command> commands = all_commands();
  const Request request = parse_command_line(commands, arguments);
  if (request.command == nullptr) {
    print(request.text);
    return ExitCode::Done;
  }
  return request.command->execute(request.options);
}

ExitCode execute_and_report(const std::vector<std::string>& arguments) {
  try {
    return execute(arguments);
  } catch (const Interrupted& interruption) {
    // A shell stops its own loop or script only if it sees that the signal killed us.
    std::raise(interruption.signal());
  } catch (const InputError& error) {
    tell("error", error.what());
    return ExitCode::BadInput;
  } catch (const EnvironmentError& error) {
    tell("error", error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    tell("error", error.what());
  } catch (const std::bad_alloc&) {
    tell("error", "out of memory");
  } catch (const std::exception& error) {
    tell("error",
         std::string(error.what()) + ". This is a bug in Fleetdrill; please report it with the scenario.");
  }
  return ExitCode::Broken;
}

}  // namespace
}  // namespace fleetdrill

int main(int argc, char** argv) {
  // A closed pipe or a limit on file size then fails the write, which is reported like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return static_cast<int>(fleetdrill::execute_and_report({argv + 1, argv + argc}));
}
