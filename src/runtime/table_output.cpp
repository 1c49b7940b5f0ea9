#include "runtime/table_output.hpp"

#include "core/spelling.hpp"
#include "core/tables.hpp"
#include "formats/csv/writer.hpp"
#include "formats/partitions.hpp"
#include "formats/streams.hpp"

namespace graphynx {
namespace {

constexpr std::size_t most_open_files = 64;

std::string encode(const Write& write, const Table& table, std::span<const std::size_t> columns) {
  std::string text;
  const char delimiter = *write.options.delimiter;
  if (write.options.spreadsheet) {
    csv::append_rows(text, csv::with_formulas_defused(table), columns, delimiter);
  } else {
    csv::append_rows(text, table, columns, delimiter);
  }
  return compress_frame(compression_for(write.path), std::move(text));
}

std::string folder_of(const Write& write, const Table& table, std::span<const std::size_t> keys, std::size_t row) {
  std::string folder;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const Column& column = table.columns[keys[i]];
    const std::string value = column.dtype == DType::text ? std::string(column.text(row)) : describe(column, row);
    folder += partition_folder(write.partition_keys[i]->name,
                               column.valid[row] != 0 ? std::optional<std::string_view>(value) : std::nullopt) +
              "/";
  }
  return folder;
}

}  // namespace

std::vector<EncodedRows> encode_rows(const Write& write, const Table& table, std::span<const std::size_t> columns,
                                     std::span<const std::size_t> keys) {
  std::vector<EncodedRows> parts;
  if (keys.empty()) {
    parts.emplace_back("", table.rows, encode(write, table, columns));
    return parts;
  }
  std::map<std::string, std::vector<u32>> rows_in;
  for (u32 row = 0; row < table.rows; ++row) rows_in[folder_of(write, table, keys, row)].push_back(row);
  parts.reserve(rows_in.size());
  for (const auto& [folder, rows] : rows_in)
    parts.emplace_back(folder, rows.size(), encode(write, take_rows(table, rows), columns));
  return parts;
}

TableOutput::TableOutput(const Write& write) : write_(write) {
  if (write.partition_keys.empty()) whole_ = &open_part("");
}

TableOutput::Part& TableOutput::open_part(const std::string& folder) {
  const auto found = parts_.find(folder);
  if (found != parts_.end() && found->second.is_open) return found->second;
  if (open_.size() == most_open_files) {
    open_.front()->file.close();
    open_.front()->is_open = false;
    open_.pop_front();
  }
  if (found != parts_.end()) {
    found->second.file.reopen();
    found->second.is_open = true;
    return *open_.emplace_back(&found->second);
  }
  Part& part = parts_
                   .try_emplace(folder, folder.empty() ? write_.path
                                                       : write_.path.parent_path() / folder / write_.path.filename())
                   .first->second;
  part.file.write(compress_frame(compression_for(write_.path), csv::file_start(write_.header, write_.options)));
  return *open_.emplace_back(&part);
}

void TableOutput::write(const EncodedRows& encoded) {
  Part& part = open_part(encoded.folder);
  part.file.write(encoded.bytes);
  part.rows += encoded.rows;
}

void TableOutput::write_back_some() {
  if (whole_ != nullptr) whole_->file.write_back_some();
}

void TableOutput::close() {
  for (Part* part : open_) part->file.close();
}

void TableOutput::publish() {
  for (auto& [folder, part] : parts_) part.file.publish();
}

std::vector<OutputReport> TableOutput::reports() const {
  std::vector<OutputReport> all;
  all.reserve(parts_.size());
  for (const auto& [folder, part] : parts_) all.push_back({part.path, part.rows});
  return all;
}

}  // namespace graphynx
