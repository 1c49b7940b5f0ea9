#include "commands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <graphynx/graphynx.hpp>

#include "console.hpp"
#include "inspection.hpp"
#include "progress_bar.hpp"
#include "report_file.hpp"
#include "signals.hpp"
#include "summary.hpp"
#include "verification.hpp"

namespace graphynx::cli {
namespace {

void print(std::string_view text) {
  if (Console(stdout).write(text)) return;
  throw IoError("cannot write to standard output: " + std::generic_category().message(errno));
}

Graph build_graph(const Arguments& arguments) {
  if (arguments.command != Command::convert) return load_pipeline(arguments.pipeline, arguments.pipeline_options);
  GraphBuilder builder;
  builder.read(arguments.input, arguments.read_options).write(arguments.output, arguments.write_options).as("convert");
  return builder.build();
}

bool wants_progress(const Arguments& arguments, const Console& console) {
  // Rows that go to the same terminal would be mixed with the bar.
  const bool may_print_rows = arguments.output == "-" || !arguments.pipeline_options.flow.empty();
  return !arguments.quiet && console.is_terminal() && !(may_print_rows && Console(stdout).is_terminal());
}

struct Outcome {
  Report last;
  std::vector<double> seconds;
};

Outcome run_repeatedly(const Arguments& arguments, const Console& console) {
  const SignalWatcher signals;
  ProgressBar bar(console);
  RunOptions options = arguments.run_options;
  options.stop = signals.token();
  options.reserved_files = {{arguments.report, "the report"}};
  if (wants_progress(arguments, console)) options.on_progress = [&](const Progress& now) { bar.update(now); };

  Outcome outcome;
  for (unsigned i = 0; i < arguments.repeat; ++i) {
    bar.start_run();
    const auto start = std::chrono::steady_clock::now();
    outcome.last = run(build_graph(arguments), options);
    outcome.seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    if (options.stop.stop_requested()) throw Cancelled("the run was stopped");
  }
  return outcome;
}

void run_job(const Arguments& arguments) {
  const Console console(stderr);
  const Outcome outcome = run_repeatedly(arguments, console);
  if (!arguments.report.empty())
    write_report(arguments.report, outcome.last, outcome.seconds, arguments.run_options.sync);
  if (!arguments.quiet) console.write(summarize(outcome.last, outcome.seconds, console));
}

void fit_job(const Arguments& arguments) {
  const SignalWatcher signals;
  RunOptions options = arguments.run_options;
  options.stop = signals.token();
  const FittedFolder fitted = fit_pipeline(arguments.pipeline, arguments.output, arguments.pipeline_options, options);
  if (!arguments.quiet) Console(stderr).write(summarize(fitted, arguments.output));
}

void verify_job(const Arguments& arguments) {
  const SignalWatcher signals;
  RunOptions options = arguments.run_options;
  options.stop = signals.token();
  const Verification result = verify(build_graph(arguments), arguments.verify_options, options);
  if (!arguments.quiet) print(verification_text(result, arguments.verify_options));
  if (result.divergence) throw divergence_error(*result.divergence);
}

void inspect_file(const Arguments& arguments) {
  const SignalWatcher signals;
  const Inspection found = inspect(arguments.input, arguments.read_options, signals.token());
  if (!arguments.schema.empty()) {
    std::error_code error;
    const auto is_schema = [&](const std::filesystem::path& file) {
      return std::filesystem::equivalent(file, arguments.schema, error);
    };
    if (std::ranges::any_of(found.files, is_schema))
      throw PipelineError(arguments.schema.string() + " is the input", "give the schema a path of its own");
    write_output(arguments.schema, schema_text(found.options));
  }
  print(arguments.json ? inspection_json(found)
                       : inspection_text(arguments.input, arguments.read_options, found, Console(stdout)));
}

std::string device_table() {
  const Console console(stdout);
  const std::vector<DeviceInfo> all = devices();
  std::size_t width = 0;
  for (const DeviceInfo& device : all) width = std::max(width, device.name.size());
  std::string table;
  for (const DeviceInfo& device : all) {
    const std::string state =
        device.usable ? console.paint(Style::green, "usable     ") : console.paint(Style::dim, "unavailable");
    table += fmt::format("{:<{}}  {}  {}\n", device.name, width, state, device.description);
  }
  return table;
}

}  // namespace

void execute(const Arguments& arguments) {
  switch (arguments.command) {
    case Command::print: print(arguments.text); break;
    case Command::run:
    case Command::convert: run_job(arguments); break;
    case Command::fit: fit_job(arguments); break;
    case Command::explain: print(Plan(build_graph(arguments), arguments.run_options).explain(arguments.format)); break;
    case Command::verify: verify_job(arguments); break;
    case Command::inspect: inspect_file(arguments); break;
    case Command::devices: print(device_table()); break;
  }
}

}  // namespace graphynx::cli
