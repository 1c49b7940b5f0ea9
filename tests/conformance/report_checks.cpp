#include "conformance/report_checks.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <regex>

namespace graphynx::test {
namespace {

std::string flow_of(const StepReport& step) { return step.name.substr(0, step.name.rfind('.')); }

bool is_listed(const StepReport& step, const std::vector<std::string>& names) {
  return std::ranges::count(names, step.name) + std::ranges::count(names, flow_of(step)) != 0;
}

void expect_no_row_is_lost(const StepReport& step, bool is_before_limit) {
  const auto is_one_of = [&](std::initializer_list<std::string_view> kinds) {
    return std::ranges::count(kinds, step.kind) != 0;
  };
  if (is_one_of({"filter", "limit", "sample", "distinct"}) || (is_one_of({"sort", "window"}) && is_before_limit)) {
    EXPECT_GE(step.rows_in, step.rows_out + step.rows_rejected) << "in step " << step.name;
  } else if (!is_one_of({"join", "aggregate", "explode", "concat"})) {
    EXPECT_EQ(step.rows_in, step.rows_out + step.rows_rejected) << "in step " << step.name;
  }
}

void expect_rows_pass_from_step_to_step(const std::vector<StepReport>& steps) {
  for (std::size_t i = 1; i < steps.size(); ++i) {
    if (flow_of(steps[i]) != flow_of(steps[i - 1])) continue;
    EXPECT_EQ(steps[i].rows_in, steps[i - 1].rows_out) << "into step " << steps[i].name;
  }
}

std::uint64_t rows_of(const std::vector<OutputReport>& files) {
  std::uint64_t rows = 0;
  for (const OutputReport& file : files) rows += file.rows;
  return rows;
}

}  // namespace

bool is_webgpu(const std::string& device) { return device.starts_with("webgpu:"); }

Placement allow_for_webgpu(Placement placement, const Report& report, const std::string& plan) {
  static const std::regex allowed(
      "declined: (WebGPU has no 64-bit atomics for grouping|only the host|"
      "`.*` (makes new text|parses text|is left to the host|needs a function that WGSL does not have in f64))|"
      "a small side table|the groups are already on the host");
  for (const StepReport& step : report.steps) {
    if (step.kind == "read" || step.kind == "join") placement.on_cpu.push_back(step.name);
    const std::size_t title = std::min(plan.find(step.name + " " + step.kind + "  ["), plan.size());
    const std::string remark = plan.substr(title, plan.find('\n', title) - title);
    // A step that only picks columns, or is the twin of another, stays where its rows are.
    const bool may_be_idle = remark.find("declined") == std::string::npos &&
                             (step.kind == "select" || step.kind == "derive" || step.kind == "from" ||
                              plan.find("shared with " + step.name) != std::string::npos);
    if (may_be_idle || std::regex_search(remark, allowed)) placement.anywhere.push_back(step.name);
  }
  return placement;
}

void expect_placement(const Report& report, const std::string& device, const Placement& placement) {
  EXPECT_EQ(report.device, device);
  for (const StepReport& step : report.steps) {
    if (step.kind == "write" || step.kind == "limit" || step.kind == "sample" || step.kind == "concat" ||
        is_listed(step, placement.on_cpu)) {
      EXPECT_EQ(step.device, "cpu") << "for step " << step.name << " (" << step.kind << ")";
    } else if (step.kind != "sort" && !is_listed(step, placement.anywhere)) {
      EXPECT_EQ(step.device, device) << "for step " << step.name << " (" << step.kind << ")";
    }
  }
  if (device == "cpu") {
    EXPECT_EQ(report.bytes_to_device + report.bytes_from_device, 0U);
  } else if (placement.on_cpu.empty() && placement.anywhere.empty() && report.rows_read != 0) {
    EXPECT_GT(report.bytes_to_device, 0U);
  }
}

void expect_counts_add_up(const Report& report, bool is_optimized) {
  std::uint64_t read = 0;
  std::uint64_t rejected = 0;
  std::uint64_t written = 0;
  for (const StepReport& step : report.steps) {
    const auto is_limit = [](const StepReport& later) { return later.kind == "limit"; };
    expect_no_row_is_lost(step, std::any_of(&step, &report.steps.back() + 1, is_limit));
    read += step.kind == "read" ? step.rows_in : 0;
    written += step.kind == "write" ? step.rows_out : 0;
    rejected += step.rows_rejected;
  }
  EXPECT_EQ(report.rows_read, read);
  EXPECT_EQ(report.rows_rejected, rejected);
  EXPECT_EQ(report.rows_rejected, rows_of(report.rejects));
  EXPECT_EQ(report.rows_written, written);
  EXPECT_EQ(report.rows_written, rows_of(report.outputs));
  // The optimiser may move a filter ahead of the steps that were written before it.
  if (!is_optimized) expect_rows_pass_from_step_to_step(report.steps);
}

}  // namespace graphynx::test
