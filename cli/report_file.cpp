#include "report_file.hpp"

#include <graphynx/error.hpp>
#include <nlohmann/json.hpp>

namespace graphynx::cli {
namespace {

using Json = nlohmann::ordered_json;

Json describe(const std::vector<StepReport>& steps) {
  Json list = Json::array();
  for (const StepReport& step : steps) {
    list.push_back({{"name", step.name},
                    {"kind", step.kind},
                    {"device", step.device},
                    {"rows_in", step.rows_in},
                    {"rows_out", step.rows_out},
                    {"rows_rejected", step.rows_rejected}});
  }
  return list;
}

Json describe(const std::vector<StageReport>& stages) {
  Json list = Json::array();
  for (const StageReport& stage : stages) {
    list.push_back({{"device", stage.device}, {"steps", stage.steps}, {"thread_seconds", stage.thread_seconds}});
  }
  return list;
}

Json describe(const std::vector<OutputReport>& outputs) {
  Json list = Json::array();
  for (const OutputReport& output : outputs) list.push_back({{"path", output.path.string()}, {"rows", output.rows}});
  return list;
}

Json describe(const std::vector<UnmatchedReport>& columns) {
  Json list = Json::array();
  for (const auto& [step, column, values] : columns)
    list.push_back({{"step", step}, {"column", column}, {"values", values}});
  return list;
}

}  // namespace

void write_report(const std::filesystem::path& path, const Report& report, const std::vector<double>& seconds,
                  bool sync) {
  const Json json{
      {"device", report.device},
      {"threads", report.threads},
      {"seconds", seconds},
      {"rows_read", report.rows_read},
      {"rows_rejected", report.rows_rejected},
      {"rows_written", report.rows_written},
      {"rows_on_slow_path", report.rows_on_slow_path},
      {"lines_skipped", report.lines_skipped},
      {"bytes_read", report.bytes_read},
      {"bytes_to_device", report.bytes_to_device},
      {"bytes_from_device", report.bytes_from_device},
      {"steps", describe(report.steps)},
      {"stages", describe(report.stages)},
      {"outputs", describe(report.outputs)},
      {"rejects", describe(report.rejects)},
      {"unmatched", describe(report.unmatched)},
      {"notes", report.notes},
  };

  // A path need not be UTF-8, but JSON must.
  try {
    write_output(path, json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n", sync);
  } catch (const IoError& error) {
    throw IoError(error.message(), "the run's own outputs are complete; check the path given to --report");
  }
}

}  // namespace graphynx::cli
