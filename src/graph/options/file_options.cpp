#include "graph/options/file_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "io/path_text.hpp"

namespace graphynx::pipeline {
namespace {

char character_of(const Item& item) {
  const std::string& text = item.text();
  if (text == "\\t" || text == "tab") return '\t';
  if (text == "space") return ' ';
  if (text.size() == 1) return text.front();
  throw item.error(fmt::format("the {} {} is not one ASCII character", item.key, quote(text)),
                   "for a tab, write `tab`");
}

char character_or_none(const Item& item) { return item.text() == "none" ? '\0' : character_of(item); }

// One value for all columns, or a map. Of two choices for a column the later holds.
template <class Choice, class Choose>
void add_by_column(const Item* item, std::vector<std::pair<std::string, Choice>>& choices, const Choose& choose) {
  if (item == nullptr) return;
  if (item->kind != Item::Kind::map) return void(choices = {{"*", choose(*item)}});
  for (const Item& column : item->entries()) choices.emplace_back(column.key, choose(column));
}

void add_dialect(const Item& step, ReadOptions& options) {
  if (const Item* encoding = step.find("encoding")) options.encoding = encoding->text();
  if (const Item* delimiter = step.find("delimiter")) {
    const bool is_runs = delimiter->text() == "whitespace";
    options.delimiter = is_runs ? ' ' : character_of(*delimiter);
    if (is_runs) options.trim = true;
  }
  if (const Item* trim = step.find("trim")) options.trim = trim->flag();
  if (const Item* mark = step.find("quote")) options.quote = character_or_none(*mark);
  if (const Item* mark = step.find("escape")) options.escape = character_or_none(*mark);
  if (const Item* mark = step.find("comment")) options.comment = character_or_none(*mark);
  if (const Item* limit = step.find("max_record_bytes")) options.max_record_bytes = limit->count();
}

void add_shape(const Item& step, ReadOptions& options) {
  if (const Item* skip = step.find("skip")) options.skip = skip->count(0);
  if (const Item* header = step.find("header")) {
    const bool is_count = !header->text().empty() && header->text()[0] <= '9';
    options.header = is_count ? header->count(0) : static_cast<std::size_t>(header->flag());
  }
  if (const Item* names = step.find("names")) options.names = names->texts();
  if (const Item* trails = step.find("trailing_delimiter")) options.trailing_delimiter = trails->flag();
  if (const Item* policy = step.find("short_rows")) options.pad_short_rows = policy->choice({"reject", "pad"}) == "pad";
  if (const Item* policy = step.find("empty_rows"))
    options.keep_empty_rows = policy->choice({"skip", "keep"}) == "keep";
  if (const Item* policy = step.find("total_row")) options.keep_total_row = policy->choice({"skip", "keep"}) == "keep";
  if (const Item* policy = step.find("repeated_header"))
    options.keep_repeated_header = policy->choice({"skip", "keep"}) == "keep";
  if (const Item* policy = step.find("columns")) options.columns = named<ColumnPolicy>(*policy, column_policy_names);
  if (const Item* folders = step.find("folder_columns")) options.folder_columns = folders->flag();
}

// `Options` is ReadOptions or Spelling.
template <class Options>
void add_marks_and_orders(const Item& map, Options& options) {
  add_by_column(map.find("decimal"), options.decimal, [](const Item& mark) { return mark.choice({".", ","})[0]; });
  add_by_column(map.find("date_order"), options.date_order,
                [](const Item& order) { return named<DateOrder>(order, date_order_names, 1); });
}

Spelling spelling_in(const Item& map) {
  map.allow_keys({"delimiter", "decimal", "date_order", "plain_numbers"});
  Spelling spelling;
  if (const Item* columns = map.find("plain_numbers")) spelling.plain_numbers = columns->texts();
  if (const Item* delimiter = map.find("delimiter")) spelling.delimiter = character_of(*delimiter);
  add_marks_and_orders(map, spelling);
  return spelling;
}

void add_values(const Item& step, ReadOptions& options) {
  if (const Item* types = step.find("types")) {
    for (const Item& column : types->entries()) options.types.emplace_back(column.key, type_named_by(column));
  }
  if (const Item* all_text = step.find("all_text")) options.all_text = all_text->flag();
  if (const Item* nulls = step.find("nulls")) options.nulls = nulls->texts();
  add_marks_and_orders(step, options);
}

}  // namespace

ReadOptions read_options_of(const Item& step, const std::filesystem::path& folder, ReadSchemaFile read_schema_file) {
  ReadOptions options;
  if (const Item* schema = step.find("schema")) {
    const Item root = read_schema_file(options.schema_file = path_named_by(*schema, folder));
    root.allow_keys({"graphynx", "types", "nulls", "decimal", "date_order"});
    add_values(root, options);
  }
  if (const Item* format = step.find("format")) options.format = named<FileFormat>(*format, format_names);
  if (const Item* records = step.find("records")) options.records = records->text();
  if (const Item* fixed = step.find("fixed")) options.fixed = columns_in(*fixed);
  if (const Item* spelling = step.find("fitted_spelling")) options.fitted_spelling = spelling_in(*spelling);
  add_dialect(step, options);
  add_shape(step, options);
  add_values(step, options);
  if (const Item* rejects = step.find("rejects")) options.rejects = path_named_by(*rejects, folder);
  return options;
}

std::filesystem::path resolve_path(const std::filesystem::path& path, const Item& item,
                                   const std::filesystem::path& folder) {
  try {
    refuse_url(path.string());
    return (path == "-" || item.from_caller ? "" : folder) / with_home_expanded(path);
  } catch (const PipelineError& error) {
    throw item.error(error.message(), error.hint());
  }
}

std::filesystem::path path_named_by(const Item& item, const std::filesystem::path& folder) {
  if (item.text().empty()) throw item.error(fmt::format("the path of {} is empty", quote(item.key)));
  return resolve_path(item.text(), item, folder);
}

WriteOptions write_options_of(const Item& step) {
  WriteOptions options;
  if (const Item* delimiter = step.find("delimiter")) options.delimiter = character_of(*delimiter);
  if (const Item* header = step.find("header")) options.header = header->flag();
  if (const Item* spreadsheet = step.find("spreadsheet")) options.spreadsheet = spreadsheet->flag();
  if (const Item* keys = step.find("partition_by")) options.partition_by = keys->texts();
  if (const Item* format = step.find("format")) options.format = named<FileFormat>(*format, format_names);
  if (const Item* compression = step.find("compression")) options.compression = compression->text();
  if (const Item* existing = step.find("existing")) {
    const bool keeps = existing->choice({"replace", "keep"}) == "keep";
    options.existing = keeps ? ExistingPartitions::keep : ExistingPartitions::replace;
  }
  return options;
}

DType type_named_by(const Item& item) {
  const std::string& name = item.text();
  if (name == "int8") throw item.error("`int8` is 8 bits to NumPy, but 8 bytes to SQL", "write `i8` or `i64`");
  try {
    return DType::parse(name);
  } catch (const PipelineError& error) {
    throw item.error(error.message(), error.hint());
  }
}

TensorType column_type_of(const Item& item) {
  const std::string& text = item.text();
  // The categories of an enum may hold brackets.
  const std::size_t bracket = text.ends_with("[]") || text.ends_with(')') ? std::string::npos : text.rfind('[');
  Item part = item;
  part.scalar = text.substr(0, bracket);
  const DType dtype = type_named_by(part);
  if (bracket == std::string::npos) return TensorType::column(dtype);
  if (!text.ends_with(']'))
    throw item.error(quote(text) + " is not a type", "write it as `f32`, or `f32[4]` for four in a row");
  part.scalar = text.substr(bracket + 1, text.size() - bracket - 2);
  if (part.count() > std::size_t{1} << 24) throw item.error(quote(text) + " is too wide");
  return TensorType::column(dtype, static_cast<std::int64_t>(part.count()));
}

Schema columns_in(const Item& map) {
  Schema schema;
  for (const Item& column : map.entries()) schema.push_back({column.key, column_type_of(column)});
  return schema;
}

}  // namespace graphynx::pipeline
