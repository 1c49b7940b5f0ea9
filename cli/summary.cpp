#include "summary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "units.hpp"

namespace graphynx::cli {
namespace {

std::string destination(const OutputReport& output) {
  return output.path == "-" ? "to standard output" : "to " + output.path.string();
}

std::string timing(const Report& report, std::span<const double> seconds) {
  const double best = std::ranges::min(seconds);
  std::string text = fmt::format("in {} on {} with {} thread{}", format_duration(best), report.device, report.threads,
                                 report.threads == 1 ? "" : "s");
  // The rate of a tiny job measures only its start-up.
  if (report.bytes_read >= 1'000'000) {
    text += fmt::format(", at {}/s", format_bytes(static_cast<double>(report.bytes_read) / best));
  }
  if (seconds.size() > 1) {
    text += fmt::format(" (best of {}; the first took {})", seconds.size(), format_duration(seconds.front()));
  }
  return text;
}

}  // namespace

std::string summarize(const Report& report, std::span<const double> seconds, const Console& console) {
  std::string text;
  const auto line = [&](Style style, std::string_view label, const std::string& rest) {
    text += fmt::format("{} {}\n", console.paint(style, fmt::format("{:>8}", label)), rest);
  };
  const std::size_t width = format_count(std::max(report.rows_read, report.rows_written)).size();
  const auto rows = [&](std::uint64_t count, const std::string& rest) {
    return fmt::format("{:>{}} {} {}", format_count(count), width, count == 1 ? "row " : "rows", rest);
  };

  line(Style::bold, "Read", rows(report.rows_read, "in " + format_bytes(static_cast<double>(report.bytes_read))));
  if (report.lines_skipped != 0) {
    line(Style::bold, "Skipped",
         fmt::format("{:>{}} line{} with no data", format_count(report.lines_skipped), width,
                     report.lines_skipped == 1 ? "" : "s"));
  }
  for (const OutputReport& rejects : report.rejects) {
    line(rejects.rows > 0 ? Style::yellow : Style::bold, "Rejected", rows(rejects.rows, destination(rejects)));
  }
  constexpr std::size_t most_outputs = 12;
  std::uint64_t unlisted = 0;
  for (std::size_t i = 0; i < report.outputs.size(); ++i) {
    const OutputReport& output = report.outputs[i];
    i < most_outputs ? line(Style::bold, "Wrote", rows(output.rows, destination(output)))
                     : void(unlisted += output.rows);
  }
  if (report.outputs.size() > most_outputs)
    line(Style::bold, "Wrote", rows(unlisted, fmt::format("to {} more files", report.outputs.size() - most_outputs)));
  for (const std::string& note : report.notes) line(Style::cyan, "Note", note);
  line(Style::green, "Done", timing(report, seconds));
  return text;
}

std::string summarize(const FittedFolder& fitted, const std::filesystem::path& folder) {
  std::string text = fmt::format("    Read {} rows\n", format_count(fitted.report.rows_read));
  if (fitted.report.rows_rejected != 0)
    text += fmt::format("Rejected {} rows\n", format_count(fitted.report.rows_rejected));
  for (const auto& [step, learned] : fitted.report.steps)
    text += fmt::format("  Fitted {}: {} column{}\n", step, learned.size(), learned.size() == 1 ? "" : "s");
  for (const auto& [step, tables] : fitted.report.frozen)
    text += fmt::format("   Froze {}: new rows meet the groups of the training data\n", step);
  for (const std::string& note : fitted.report.notes) text += fmt::format("    Note {}\n", note);
  for (const std::string& note : fitted.notes) text += fmt::format("    Note {}\n", note);
  text += fmt::format("   Saved {0}; to use it: graphynx run {0}", folder.string());
  for (const std::string& param : fitted.inputs) text += fmt::format(" --set {}=...", param);
  return text + "\n";
}

}  // namespace graphynx::cli
