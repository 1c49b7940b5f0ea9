#include "inspection.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <graphynx/pipeline.hpp>
#include <map>
#include <nlohmann/json.hpp>

#include "units.hpp"

namespace graphynx::cli {
namespace {

constexpr std::size_t widest_value = 24;

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }

// On one line, and with nothing that a terminal would obey.
std::string shown(std::string_view text, std::size_t most = std::string::npos) {
  std::string safe;
  for (std::size_t characters = 0; const char byte : text) {
    if (starts_character(byte) && characters++ == most) return safe + "…";
    safe += static_cast<unsigned char>(byte) < ' ' || byte == 0x7F ? ' ' : byte;
  }
  return safe;
}

// fmt knows how wide a character is, and tells only by how it pads.
std::size_t width_of(const std::string& text) {
  return 2 * text.size() - (fmt::formatted_size("{:<{}}", text, 2 * text.size()) - text.size());
}

std::string counted(std::uint64_t count, std::string_view thing) {
  return fmt::format("{} {}{}", format_count(count), thing, count == 1 ? "" : "s");
}

constexpr const char* format_names[] = {"csv", "json", "jsonl", "parquet", "arrow", "npy"};

std::string dialect_line(const Inspection& found) {
  const ReadOptions& options = found.options;
  constexpr const char* titles[] = {"", "an array of JSON", "JSON objects", "Parquet", "Arrow IPC", "a NumPy array"};
  if (options.format != FileFormat::csv)
    return titles[static_cast<int>(*options.format)] + (options.encoding ? ", " + *options.encoding : "");
  const std::map<char, std::string> names{{',', "commas"},
                                          {';', "semicolons"},
                                          {'\t', "tabs"},
                                          {'|', "pipes"},
                                          {' ', options.trim == true ? "runs of blanks" : "spaces"}};
  const auto name = names.find(*options.delimiter);
  std::vector<std::string> parts{name != names.end() ? name->second
                                                     : fmt::format("`{}` between fields", *options.delimiter)};
  if (options.trim == true && options.delimiter != ' ') parts[0] += " with blanks around them";
  if (options.quote == '\'') parts.emplace_back("single quotes");
  if (*options.escape != 0) parts.push_back(fmt::format("`{}` escapes", *options.escape));
  parts.insert(parts.end(), {*options.encoding, found.line_end});
  parts.push_back(options.header == 0
                      ? "no header"
                      : fmt::format("a header of {} from line {}", counted(*options.header, "row"), *options.skip + 1));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string column_table(const Inspection& found, const Console& console) {
  using Row = std::array<std::string, 6>;
  std::vector<Row> rows{{"column", "type", "nulls", "min", "max", ""}};
  for (const ColumnProfile& column : found.columns) {
    rows.push_back({shown(column.name, 2 * widest_value), column.type.to_string(), format_count(column.nulls),
                    shown(column.minimum.value_or(""), widest_value), shown(column.maximum.value_or(""), widest_value),
                    column.remark});
  }
  std::array<std::size_t, 5> widths{};
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string table;
  for (const Row& row : rows) {
    std::string line = fmt::format("  {:<{}}  {:<{}}  {:>{}}  {:<{}}  {:<{}}", row[0], widths[0], row[1], widths[1],
                                   row[2], widths[2], row[3], widths[3], row[4], widths[4]);
    if (row[5].empty()) line.resize(line.find_last_not_of(' ') + 1);
    table += (&row == rows.data() ? console.paint(Style::dim, line) : line) +
             (row[5].empty() ? "" : "  " + console.paint(Style::yellow, row[5])) + "\n";
  }
  return table;
}

}  // namespace

std::string inspection_text(const std::filesystem::path& path, const ReadOptions& given, const Inspection& found,
                            const Console& console) {
  std::vector<std::string> counts{counted(found.rows, "row"), counted(found.columns.size(), "column")};
  if (found.files.size() > 1) counts.insert(counts.begin(), counted(found.files.size(), "file"));
  if (found.bad_rows != 0) counts.push_back(console.paint(Style::yellow, counted(found.bad_rows, "bad row")));
  if (found.lines_skipped != 0) counts.push_back(counted(found.lines_skipped, "line") + " skipped");
  std::string text = fmt::format("{}: {}\n  {}\n", console.paint(Style::bold, shown(path.string())),
                                 fmt::join(counts, ", "), dialect_line(found));
  for (const std::string& note : found.notes)
    text += fmt::format("  {} {}\n", console.paint(Style::cyan, "note:"), note);
  text += "\n" + column_table(found, console);
  if (found.bad_rows != 0) text += "\n";
  for (const BadRecord& bad : found.bad_records)
    text += fmt::format("  {}:{}: {}\n", shown(bad.file.string()), bad.line, bad.reason);
  if (found.bad_rows > found.bad_records.size())
    text += fmt::format("  and {} more\n", format_count(found.bad_rows - found.bad_records.size()));

  ReadOptions step = found.options;
  step.format = given.format;
  if (found.bad_rows != 0 && step.rejects.empty()) step.rejects = "rejects.csv";
  // Each file has a dialect of its own.
  if (found.files.size() > 1)
    std::tie(step.encoding, step.delimiter, step.quote, step.escape, step.trim, step.skip, step.header) =
        std::tuple(std::nullopt, std::nullopt, std::nullopt, std::nullopt, std::nullopt, std::nullopt, std::nullopt);
  return text + "\n" + read_step_text(path, step);
}

std::string inspection_json(const Inspection& found) {
  using Json = nlohmann::ordered_json;
  const auto or_null = [](const std::optional<std::string>& text) { return text ? Json(*text) : Json(); };
  const auto mark = [](char byte) { return byte != 0 ? Json(std::string(1, byte)) : Json(); };
  const ReadOptions& options = found.options;
  Json dialect;
  if (options.format == FileFormat::csv) {
    dialect = {{"delimiter", mark(*options.delimiter)},
               {"quote", mark(*options.quote)},
               {"escape", mark(*options.escape)},
               {"trim", *options.trim},
               {"line_end", found.line_end},
               {"skip", *options.skip},
               {"header", *options.header}};
  }
  Json json{{"files", found.files},
            {"format", format_names[static_cast<int>(*options.format)]},
            {"encoding", or_null(options.encoding)},
            {"dialect", dialect},
            {"rows", found.rows},
            {"bad_rows", found.bad_rows},
            {"lines_skipped", found.lines_skipped},
            {"columns", Json::array()},
            {"bad_records", Json::array()},
            {"notes", found.notes}};
  for (const ColumnProfile& column : found.columns) {
    json["columns"].push_back({{"name", column.name},
                               {"type", column.type.to_string()},
                               {"nulls", column.nulls},
                               {"min", or_null(column.minimum)},
                               {"max", or_null(column.maximum)},
                               {"remark", column.remark}});
  }
  for (const BadRecord& bad : found.bad_records)
    json["bad_records"].push_back({{"file", bad.file}, {"line", bad.line}, {"reason", bad.reason}});
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace graphynx::cli
