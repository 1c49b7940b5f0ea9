#include "formats/csv/sniffer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/errors.hpp"
#include "core/names.hpp"
#include "formats/csv/inference.hpp"
#include "formats/csv/table_head.hpp"
#include "formats/input_files.hpp"

namespace graphynx::csv {
namespace {

constexpr std::size_t least_sample_rows = 100;
constexpr std::size_t most_notes = 6;

std::vector<SourceColumn> declare_columns(const std::vector<std::string>& names, const ReadOptions& options) {
  std::vector<SourceColumn> columns;
  columns.reserve(names.size());
  for (const std::string& name : names)
    columns.push_back({name, DType::text, options.all_text ? Latitude::declared : Latitude::guessed});
  const NameIndex index(names);
  const auto for_each_named = [&](std::string_view option, const auto& choices, const auto& choose) {
    for (const auto& [name, choice] : choices) {
      for (SourceColumn& column : name == "*" && !index.find(name) ? std::span(columns) : std::span<SourceColumn>())
        choose(column, choice);
    }
    for (const auto& [name, choice] : choices) {
      const std::optional<std::size_t> place = index.find(name);
      if (!place && name != "*")
        throw PipelineError(fmt::format("`{}` names {}, but the file has no such column", option, quote(name)),
                            suggest(name, names, "columns"));
      if (place) choose(columns[*place], choice);
    }
  };
  for_each_named("types", options.types, [](SourceColumn& column, const DType& type) {
    if (type == DType::custom) throw PipelineError("CSV cannot hold the custom type " + type.name());
    column = {column.name, type, Latitude::declared};
  });
  for_each_named("decimal", options.decimal, [](SourceColumn& column, char mark) {
    if (mark != '.' && mark != ',') throw PipelineError("`decimal` is a point or a comma, not " + quote({&mark, 1}));
    column.given_marks = mark == '.' ? Marks::point : Marks::comma;
  });
  for_each_named("date_order", options.date_order,
                 [](SourceColumn& column, DateOrder order) { column.given_order = static_cast<u8>(order); });
  return columns;
}

// The columns must be known before any cell is counted, so what is sampled of each file waits here.
class Sniffer {
 public:
  explicit Sniffer(const ReadStep& step)
      : options_(step.options),
        inputs_(find_input_files(step.paths, options_.folder_columns)),
        matcher_(options_.columns) {
    source_.rejects = options_.rejects;
    source_.is_settled = true;
    for (const InputFile& input : inputs_) source_.files.push_back({input.path});
  }

  Source run() && {
    for (SourceFile& file : source_.files) read_head(file);
    std::vector<std::string> names = matcher_.names();
    add_folder_columns(names);
    source_.columns = declare_columns(names, options_);
    for (std::size_t index = 0; index < layouts_.size(); ++index) set_layout(index);

    Census census(source_);
    std::vector<Cell> cells;
    for (std::size_t index = 0; index < samples_.size(); ++index) {
      const SourceFile& file = source_.files[index];
      for (const std::string& record : samples_[index]) {
        scan_record(record, true, file.layout->dialect, &cells);
        census.add_record(file, record, cells);
      }
      add_folder_values(file, census);
    }
    source_.columns = infer_columns(census);
    source_.typical_record_bytes = bytes_ / std::max<std::size_t>(rows_, 1);
    return std::move(source_);
  }

 private:
  void read_head(SourceFile& file) {
    FileHead head(file, options_);
    TableHead table = read_table_head(head, file, options_);
    matcher_.add(file.name(), table.names);
    for (std::string& note : table.notes) {
      if (source_.notes.size() < most_notes) source_.notes.push_back(std::move(note));
    }
    std::vector<std::string>& sample = samples_.emplace_back();
    std::vector<Cell> cells;
    const bool is_wanted = bytes_ < sample_bytes / 2 || rows_ < least_sample_rows;
    for (std::optional<Record> record;
         is_wanted && (record = head.peek(table.layout.dialect, cells, rows_ < least_sample_rows)); ++rows_) {
      if (record->status == Record::Status::complete) sample.emplace_back(head.rest().substr(0, record->size));
      bytes_ += record->size;
      head.advance(record->size);
    }
    source_.is_settled = source_.is_settled && head.is_used_up();
    std::move(head).keep_for_the_run();
    layouts_.push_back(std::move(table.layout));
  }

  // A column that the files hold themselves is taken from them.
  void add_folder_columns(std::vector<std::string>& names) {
    NameIndex index(names);
    const std::size_t first = names.size();
    for (std::size_t file = 0; file < inputs_.size(); ++file) {
      for (const auto& [key, value] : inputs_[file].folders) {
        if (!index.find(key)) {
          index.add(key, names.size());
          names.push_back(key);
        }
        const std::size_t column = *index.find(key);
        if (column >= first && value) source_.files[file].folder_values.emplace_back(column, *value);
      }
    }
  }

  // All of them are known, so they need no sample.
  static void add_folder_values(const SourceFile& file, Census& census) {
    for (const auto& [column, value] : file.folder_values) {
      if (!is_null({value}, false, file.layout->dialect))
        census.tallies[column].add(value, census.source.columns[column].latitude);
    }
  }

  void set_layout(std::size_t index) {
    CsvLayout& layout = layouts_[index];
    layout.positions = matcher_.positions(index);
    layout.positions.resize(source_.columns.size(), CsvLayout::absent);
    const bool is_like_last = index != 0 && *source_.files[index - 1].layout == layout;
    source_.files[index].layout =
        is_like_last ? source_.files[index - 1].layout : std::make_shared<CsvLayout>(std::move(layout));
  }

  const ReadOptions& options_;
  std::vector<InputFile> inputs_;
  ColumnMatcher matcher_;
  Source source_;
  // By file.
  std::vector<CsvLayout> layouts_;
  std::vector<std::vector<std::string>> samples_;
  std::size_t rows_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace

Source sniff(const ReadStep& step) { return Sniffer(step).run(); }

}  // namespace graphynx::csv
