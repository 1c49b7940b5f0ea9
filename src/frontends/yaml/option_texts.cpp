// The options of files to and from the text that a pipeline file has for them.

#include <fmt/format.h>

#include <algorithm>
#include <graphynx/pipeline.hpp>

#include "frontends/yaml/version.hpp"
#include "frontends/yaml/yaml.hpp"
#include "graph/options/file_options.hpp"
#include "graph/step_kind.hpp"

namespace graphynx {
namespace {

using namespace pipeline;

Item parse_options(const std::string& text, std::vector<std::string> keys) {
  Item options = parse_yaml(text.starts_with('{') ? text : "{" + text + "}", "the options");
  std::erase(keys, "path");
  options.allow_keys(keys);
  return options;
}

// In a value, `${` would start a parameter.
std::string scalar(std::string_view text, bool is_value = true) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '/' || c == '-' || c == ' ';
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain) && text.front() != '-' && text.front() != ' ' &&
      text.back() != ' ' && text != ".")
    return std::string(text);
  std::string quoted = "\"";
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto c = static_cast<unsigned char>(text[at]);
    if (is_value && text.substr(at).starts_with("${")) quoted += '$';
    quoted += c < ' ' || c == 0x7F ? fmt::format("\\x{:02X}", c)
                                   : (c == '"' || c == '\\' ? "\\" : "") + std::string(1, text[at]);
  }
  return quoted + "\"";
}

std::string character(char mark) { return mark == '\t' ? "tab" : (mark == 0 ? "none" : scalar({&mark, 1})); }

class Lines {
 public:
  explicit Lines(std::string indent) : indent_(std::move(indent)) {}

  void add_if(bool is_unusual, std::string_view key, const auto& value) {
    if (is_unusual) text += fmt::format("{}{}: {}\n", indent_, key, value);
  }
  void add_list(std::string_view key, const std::vector<std::string>& values) {
    std::string list;
    for (const std::string& value : values) list += (list.empty() ? "" : ", ") + scalar(value, !indent_.empty());
    add_if(true, key, "[" + list + "]");
  }
  void add_map(std::string_view key, const auto& choices, const auto& spell) {
    if (!choices.empty()) text += fmt::format("{}{}:\n", indent_, key);
    for (const auto& [name, choice] : choices)
      text += fmt::format("{}  {}: {}\n", indent_, scalar(name, false), spell(choice));
  }
  void add_values(const ReadOptions& options) {
    if (options.nulls) add_list("nulls", *options.nulls);
    add_map("types", options.types, [](const DType& type) { return scalar(type.name()); });
    add_map("decimal", options.decimal, character);
    add_map("date_order", options.date_order,
            [](DateOrder order) { return date_order_names[static_cast<int>(order) - 1]; });
  }

  std::string text;

 private:
  std::string indent_;
};

}  // namespace

ReadOptions parse_read_options(const std::string& text) {
  return read_options_of(parse_options(text, split_keys(read_keys)), {}, read_versioned_file);
}

WriteOptions parse_write_options(const std::string& text) {
  return write_options_of(parse_options(text, split_keys(write_keys)));
}

std::string read_step_text(const std::filesystem::path& path, const ReadOptions& options) {
  const ReadOptions usual;
  const bool has_runs = options.delimiter == ' ' && options.trim == true;
  Lines lines("    ");
  lines.add_if(true, "path", scalar(path.string()));
  lines.add_if(!options.rejects.empty(), "rejects", scalar(options.rejects.string()));
  lines.add_if(options.format.has_value(), "format",
               format_names[static_cast<int>(options.format.value_or(FileFormat::csv))]);
  lines.add_if(options.records.has_value(), "records", scalar(options.records.value_or("")));
  lines.add_if(options.encoding.value_or("utf-8") != "utf-8", "encoding", scalar(options.encoding.value_or("")));
  lines.add_if(options.delimiter.has_value(), "delimiter",
               has_runs ? "whitespace" : character(options.delimiter.value_or(',')));
  lines.add_if(options.trim == true && !has_runs, "trim", true);
  lines.add_if(options.quote.value_or('"') != '"', "quote", character(options.quote.value_or(0)));
  lines.add_if(options.escape.value_or(0) != 0, "escape", character(options.escape.value_or(0)));
  lines.add_if(options.comment.has_value(), "comment", character(options.comment.value_or(0)));
  lines.add_if(options.skip.value_or(0) != 0, "skip", options.skip.value_or(0));
  lines.add_if(options.header.has_value(), "header", options.header.value_or(0));
  if (!options.names.empty()) lines.add_list("names", options.names);
  lines.add_if(options.trailing_delimiter.has_value(), "trailing_delimiter", options.trailing_delimiter == true);
  lines.add_if(options.pad_short_rows, "short_rows", "pad");
  lines.add_if(options.keep_empty_rows, "empty_rows", "keep");
  lines.add_if(options.keep_total_row.has_value(), "total_row", options.keep_total_row == true ? "keep" : "skip");
  lines.add_if(options.keep_repeated_header.has_value(), "repeated_header",
               options.keep_repeated_header == true ? "keep" : "skip");
  lines.add_if(options.max_record_bytes != usual.max_record_bytes, "max_record_bytes", options.max_record_bytes);
  lines.add_if(options.columns != usual.columns, "columns", column_policy_names[static_cast<int>(options.columns)]);
  lines.add_if(options.folder_columns.has_value(), "folder_columns", options.folder_columns == true);
  lines.add_if(options.all_text, "all_text", true);
  lines.add_values(options);
  return "- read:\n" + lines.text;
}

std::string schema_text(const ReadOptions& options) {
  Lines lines("");
  lines.add_if(true, "graphynx", format_version);
  lines.add_values(options);
  return lines.text;
}

}  // namespace graphynx
