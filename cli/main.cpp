#include <graphynx/error.hpp>
#include <new>

#include "commands.hpp"
#include "console.hpp"
#include "signals.hpp"

namespace graphynx::cli {
namespace {

constexpr int failed_run = 1;
constexpr int bad_request = 2;

int fail(int status, const std::string& message, const std::string& hint) {
  // An error that a signal caused is no news to the one who sent it.
  end_by_caught_signal();
  const Console console(stderr);
  console.write(console.paint(Style::red, "error:") + " " + message + "\n");
  if (!hint.empty()) console.write("  " + console.paint(Style::cyan, "hint:") + " " + hint + "\n");
  return status;
}

// These commands have no pipeline file in which to put the option that a hint names.
std::string hint_for(Command command, const gx::Error& error) {
  const std::string& hint = error.hint();
  const bool names_an_option = hint.find(": ", hint.find('`')) != std::string::npos;
  if ((command != Command::convert && command != Command::inspect) || !names_an_option) return hint;
  return hint + "\n        here a read step's options go in --read 'name: value'";
}

}  // namespace
}  // namespace graphynx::cli

int main(int argc, char** argv) {
  using namespace graphynx::cli;
  Command command = Command::print;
  try {
    const Arguments arguments = parse_arguments(argc, argv);
    command = arguments.command;
    execute(arguments);
    return 0;
  } catch (const gx::PipelineError& error) {
    return fail(bad_request, error.message(), hint_for(command, error));
  } catch (const gx::Error& error) {
    return fail(failed_run, error.message(), hint_for(command, error));
  } catch (const std::bad_alloc&) {
    return fail(failed_run, "out of memory", "try a lower --memory-limit, or fewer --threads");
  } catch (const std::exception& error) {
    return fail(failed_run, error.what(), "");
  }
}
