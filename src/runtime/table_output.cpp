#include "runtime/table_output.hpp"

#include "core/spelling.hpp"
#include "core/tables.hpp"
#include "formats/partitions.hpp"

namespace graphynx {
namespace {

constexpr std::size_t most_open_files = 64;

std::string folder_of(const Write& write, const Table& table, std::span<const std::size_t> keys, std::size_t row) {
  std::string folder;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const Column& column = table.columns[keys[i]];
    const std::string value = spell(column, row);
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
    parts.push_back(encode(write, table, columns));
    return parts;
  }
  std::map<std::string, std::vector<u32>> rows_in;
  for (u32 row = 0; row < table.rows; ++row) rows_in[folder_of(write, table, keys, row)].push_back(row);
  parts.reserve(rows_in.size());
  for (const auto& [folder, rows] : rows_in)
    parts.emplace_back(encode(write, take_rows(table, rows), columns)).folder = folder;
  return parts;
}

TableOutput::TableOutput(const Write& write, unsigned threads, std::size_t budget)
    : write_(write), threads_(threads), budget_(budget) {
  if (write.partition_keys.empty()) whole_ = &part_for("");
}

void TableOutput::open(Part& part) {
  if (part.is_open) return;
  if (open_.size() == most_open_files) {
    open_.front()->file.close();
    open_.front()->is_open = false;
    open_.pop_front();
  }
  if (part.writer) part.file.reopen();
  part.is_open = true;
  open_.push_back(&part);
}

TableOutput::Part& TableOutput::part_for(const std::string& folder) {
  if (const auto found = parts_.find(folder); found != parts_.end()) return found->second;
  const std::filesystem::path& path = write_.path;
  Part& part =
      parts_.try_emplace(folder, folder.empty() ? path : path.parent_path() / folder / path.filename()).first->second;
  open(part);
  part.writer = make_format_writer(write_, threads_, [this, &part](std::string_view bytes) {
    open(part);
    part.file.write(bytes);
  });
  return part;
}

void TableOutput::write(const EncodedRows& encoded) {
  Part& part = part_for(encoded.folder);
  held_bytes_ -= part.writer->held_bytes();
  part.writer->add(encoded);
  held_bytes_ += part.writer->held_bytes();
  part.rows += encoded.rows;
  if (held_bytes_ > budget_) keep_to_budget();
}

// Flushing all that hold more than the mean keeps row groups as large as they can be.
void TableOutput::keep_to_budget() {
  const std::size_t mean = held_bytes_ / parts_.size();
  for (auto& [folder, part] : parts_) {
    if (part.writer->held_bytes() < mean) continue;
    held_bytes_ -= part.writer->held_bytes();
    part.writer->flush();
  }
}

void TableOutput::write_back_some() {
  if (whole_ != nullptr) whole_->file.write_back_some();
}

void TableOutput::close() {
  for (auto& [folder, part] : parts_) part.writer->finish();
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
