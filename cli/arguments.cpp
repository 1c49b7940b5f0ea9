#include "arguments.hpp"

#include <CLI/CLI.hpp>
#include <graphynx/devices.hpp>
#include <graphynx/error.hpp>

#include "units.hpp"

namespace graphynx::cli {
namespace {

void add_size(CLI::App& command, const std::string& name, std::size_t& bytes, const std::string& help) {
  const auto store = [name, &bytes](const std::string& text) {
    const std::optional<std::size_t> size = parse_size(text);
    if (!size) throw PipelineError(name + ": \"" + text + "\" is not a size", "write it like 4096, 64KiB or 1.5GB");
    bytes = *size;
  };
  command.add_option_function<std::string>(name, store, help)->type_name("SIZE");
}

void add_pipeline_options(CLI::App& command, Arguments& arguments) {
  const auto set = [&arguments](const std::vector<std::string>& assignments) {
    for (const std::string& assignment : assignments) {
      const std::size_t equals = assignment.find('=');
      if (equals == 0 || equals == std::string::npos) {
        throw PipelineError("--set: \"" + assignment + "\" is not NAME=VALUE", "for example: --set input=orders.csv");
      }
      arguments.pipeline_options.params[assignment.substr(0, equals)] = assignment.substr(equals + 1);
    }
  };
  command.add_option("PIPELINE", arguments.pipeline, "The pipeline file, or a fitted folder")
      ->required()
      ->type_name("");
  command.add_option_function<std::vector<std::string>>("--set", set, "Give a value to one of the file's params")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false)
      ->take_all();
}

void add_flow_option(CLI::App& command, Arguments& arguments) {
  command
      .add_option("--flow", arguments.pipeline_options.flow, "Only this flow; to standard output if it has no write")
      ->type_name("NAME");
}

void add_tuning_options(CLI::App& command, RunOptions& options) {
  command.add_flag("--strict", options.strict, "Fail if the device declines a step, rather than run it on the CPU");
  command.add_option("--threads", options.threads, "Worker threads (default: one per core)")
      ->check(CLI::Range(0, 4096).description(""))
      ->type_name("N");
  add_size(command, "--memory-limit", options.memory_limit,
           "Spill to disk to stay below this, such as 2GB (default: half of the memory)");
  add_size(command, "--batch-bytes", options.batch_bytes, "Input per batch; results never depend on it");
  command.add_flag_callback(
      "--no-optimize", [&options] { options.optimize = false; }, "Skip the passes that only make a run faster");
}

void add_plan_options(CLI::App& command, RunOptions& options) {
  command
      .add_option("--device", options.device, "auto (the default), cpu, cuda:N, opencl:N, ...; see `graphynx devices`")
      ->type_name("NAME");
  add_tuning_options(command, options);
}

void add_verify_options(CLI::App& command, Arguments& arguments) {
  VerifyOptions& options = arguments.verify_options;
  const auto store = [&options](const std::string& both) {
    const std::size_t comma = both.find(',');
    if (comma == 0 || comma >= both.size() - 1 || comma != both.rfind(','))
      throw PipelineError("--devices: \"" + both + "\" is not two devices", "for example: --devices cpu,cuda:0");
    options.first_device = both.substr(0, comma);
    options.second_device = both.substr(comma + 1);
  };
  command.add_option_function<std::string>("--devices", store, "The two to compare")->required()->type_name("A,B");
  command.add_option("--tolerance", options.tolerance, "For floats: absolute up to 1, relative above (default: 1e-5)")
      ->type_name("X");
  add_tuning_options(command, arguments.run_options);
  command.add_flag("-q,--quiet", arguments.quiet, "Show only a difference");
}

void add_sync_option(CLI::App& command, RunOptions& options) {
  command.add_flag_callback(
      "--no-sync", [&options] { options.sync = false; }, "Do not wait until outputs are on the disk");
}

void add_run_options(CLI::App& command, Arguments& arguments) {
  add_plan_options(command, arguments.run_options);
  add_sync_option(command, arguments.run_options);
  command.add_option("--repeat", arguments.repeat, "Run the whole job N times in one process")
      ->check(CLI::Range(1, 1'000'000).description(""))
      ->type_name("N");
  command.add_option("--report", arguments.report, "Write times and row counts as JSON")->type_name("FILE");
  command.add_option("--trace", arguments.run_options.trace, "Write a Chrome trace")->type_name("FILE");
  command.add_flag("-q,--quiet", arguments.quiet, "Show no progress and no summary");
}

void add_explain_options(CLI::App& command, Arguments& arguments) {
  const std::map<std::string, ExplainFormat> formats{
      {"text", ExplainFormat::text}, {"dot", ExplainFormat::dot}, {"html", ExplainFormat::html}};
  const auto store = [formats, &arguments](const std::string& name) { arguments.format = formats.at(name); };
  command.add_option_function<std::string>("--format", store, "text (the default), dot or html")
      ->check(CLI::IsMember(formats).description(""))
      ->type_name("NAME");
  add_plan_options(command, arguments.run_options);
}

// Options take effect in the order in which they are added here, so `--text` adds to `--read`.
void add_input_options(CLI::App& command, const std::string& name, Arguments& arguments) {
  ReadOptions& options = arguments.read_options;
  command.add_option(name, arguments.input, "A file, a pattern or a folder; - is standard input")
      ->required()
      ->type_name("");
  command
      .add_option_function<std::string>(
          "--read", [&options](const std::string& text) { options = parse_read_options(text); },
          "Options of a read step, such as 'skip: 2, encoding: shift_jis'")
      ->type_name("OPTIONS");
  command.add_flag("--text", options.all_text, "Read every cell as text");
}

void add_convert_options(CLI::App& command, Arguments& arguments) {
  add_input_options(command, "IN", arguments);
  command.add_option("OUT", arguments.output, "The file to write; - is standard output")->required()->type_name("");
  command.add_option("--rejects", arguments.read_options.rejects, "Put bad rows here, rather than stop at the first")
      ->type_name("FILE");
  command
      .add_option_function<std::string>(
          "--write", [&arguments](const std::string& text) { arguments.write_options = parse_write_options(text); },
          "Options of a write step, such as 'partition_by: year'")
      ->type_name("OPTIONS");
}

void add_inspect_options(CLI::App& command, Arguments& arguments) {
  add_input_options(command, "FILE", arguments);
  command.add_flag("--json", arguments.json, "Print JSON");
  command.add_option("--save-schema", arguments.schema, "Write the types to a file for `read: {schema}`")
      ->type_name("FILE");
}

void add_commands(CLI::App& app, Arguments& arguments) {
  const auto add = [&](Command command, const std::string& name, const std::string& help) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([command, &arguments] { arguments.command = command; });
  };

  CLI::App& run = add(Command::run, "run", "Run a pipeline file");
  add_pipeline_options(run, arguments);
  add_flow_option(run, arguments);
  add_run_options(run, arguments);

  CLI::App& fit = add(Command::fit, "fit",
                      "Learn a pipeline's fitted steps, and save a folder that runs without the training data");
  add_pipeline_options(fit, arguments);
  fit.add_option("-o,--output", arguments.output, "The folder to write")->required()->type_name("FOLDER");
  add_plan_options(fit, arguments.run_options);
  add_sync_option(fit, arguments.run_options);
  fit.add_flag("-q,--quiet", arguments.quiet, "Show no summary");

  CLI::App& explain = add(Command::explain, "explain", "Show a pipeline's types, fusion, placement and transfers");
  add_pipeline_options(explain, arguments);
  add_flow_option(explain, arguments);
  add_explain_options(explain, arguments);

  CLI::App& verify =
      add(Command::verify, "verify", "Run a pipeline on two devices, write nothing, and compare the results");
  add_pipeline_options(verify, arguments);
  add_flow_option(verify, arguments);
  add_verify_options(verify, arguments);

  CLI::App& convert = add(Command::convert, "convert", "Read one file and write it as another");
  add_convert_options(convert, arguments);
  add_run_options(convert, arguments);

  add_inspect_options(
      add(Command::inspect, "inspect", "Show a file's dialect, columns and bad rows, and a read step for it"),
      arguments);

  add(Command::devices, "devices", "List each back end: usable, or why not");
}

}  // namespace

Arguments parse_arguments(int argc, const char* const* argv) {
  Arguments arguments;
  CLI::App app("graphynx: from dirty data to GPU execution, in one graph", "graphynx");
  app.option_defaults()->take_last();
  app.set_version_flag("--version", "graphynx " + version(), "Show the version");
  app.require_subcommand(0, 1);
  add_commands(app, arguments);
  app.footer("Exit status: 0 done, 1 bad data or a failed run, 2 a bad command or pipeline.");

  const std::string commands =
      "the commands are run, fit, explain, verify, convert, inspect and devices; see `graphynx --help`";
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw PipelineError("no command was given", commands);
  } catch (const CLI::CallForHelp&) {
    arguments.text = app.help();
  } catch (const CLI::CallForVersion&) {
    arguments.text = app.version() + "\n";
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    throw PipelineError(error.what(),
                        chosen.empty() ? commands : "see `graphynx " + chosen.front()->get_name() + " --help`");
  }
  if (!arguments.text.empty()) arguments.command = Command::print;
  return arguments;
}

}  // namespace graphynx::cli
