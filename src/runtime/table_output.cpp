#include "runtime/table_output.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <climits>

#include "base/errors.hpp"
#include "base/threads.hpp"
#include "columns/value_text.hpp"
#include "columns/vector_access.hpp"
#include "columns/vector_builder.hpp"
#include "formats/format.hpp"
#include "io/partitions.hpp"
#include "runtime/earlier_partitions.hpp"

namespace graphynx {
namespace {

constexpr std::size_t most_open_files = 64;

std::string folder_of(const Write& write, const Chunk& table, std::span<const std::size_t> keys, std::size_t row) {
  std::string folder;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const Vector& column = table.columns[keys[i]];
    const std::string value = column.is_valid(row) ? format_value(column.dtype, value_at(column, row)) : "";
    folder += partition_folder(write.partition_keys[i]->name,
                               column.is_valid(row) ? std::optional<std::string_view>(value) : std::nullopt) +
              "/";
  }
  return folder;
}

}  // namespace

std::vector<EncodedRows> encode_rows(const Write& write, const Chunk& table, std::span<const std::size_t> columns,
                                     std::span<const std::size_t> keys) {
  const auto encode = format_of(*write.options.format).encode;
  const Chunk shown = table.pick(columns);
  if (keys.empty()) return {encode(write, shown)};
  std::vector<EncodedRows> parts;
  std::map<std::string, std::vector<u32>> rows_in;
  for (u32 row = 0; row < table.rows; ++row) rows_in[folder_of(write, table, keys, row)].push_back(row);
  parts.reserve(rows_in.size());
  for (const auto& [folder, rows] : rows_in) parts.emplace_back(encode(write, take(shown, rows))).folder = folder;
  return parts;
}

TableOutput::TableOutput(const Write& write, const Settings& settings) : write_(write), settings_(settings) {
  new_folders_.root = write.path.parent_path();
  if (write.partition_keys.empty()) {
    whole_ = &part_for("");
  } else if (!settings.shares_folders) {
    remove_abandoned_drafts(write);
  }
}

TableOutput::NewFolders::~NewFolders() {
  for (const std::filesystem::path& folder : paths) remove_empty_partitions(folder, root);
}

void TableOutput::open(PartitionFile& part) {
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

TableOutput::PartitionFile& TableOutput::add_partition(const std::string& folder) {
  for (const std::filesystem::path& name : std::filesystem::path(folder)) {
    if (name.native().size() <= NAME_MAX) continue;
    throw DataError(fmt::format("the partition {} of {} needs a name of {} bytes, and a folder's has at most {}",
                                quote(name.string()), write_.path.string(), name.native().size(), NAME_MAX),
                    "partition by a shorter value, such as a hash or a prefix of this one");
  }
  const std::filesystem::path path = write_.path.parent_path() / folder / write_.path.filename();
  if (std::error_code ignored; !settings_.shares_folders && !std::filesystem::exists(path.parent_path(), ignored))
    new_folders_.paths.push_back(path.parent_path());
  PartitionFile& part = parts_.try_emplace(folder, path, settings_.syncs).first->second;

  // A link, or a file system that ignores case, would let one partition replace another.
  struct stat status{};
  if (::stat(path.parent_path().c_str(), &status) != 0) return part;
  const auto [entry, is_new] = part_in_.try_emplace({status.st_dev, status.st_ino}, &part);
  if (is_new) return part;
  throw DataError(fmt::format("the partitions {} and {} are one folder", entry->second->path.parent_path().string(),
                              path.parent_path().string()),
                  "remove the link between them, or write to a file system that tells their names apart");
}

TableOutput::PartitionFile& TableOutput::part_for(const std::string& folder) {
  if (const auto found = parts_.find(folder); found != parts_.end()) return found->second;
  PartitionFile& part =
      folder.empty() ? parts_.try_emplace(folder, write_.path, settings_.syncs).first->second : add_partition(folder);
  open(part);
  part.writer =
      format_of(*write_.options.format).make_writer(write_, settings_.threads, [this, &part](std::string_view bytes) {
        open(part);
        part.file.write(bytes);
      });
  return part;
}

void TableOutput::write(const EncodedRows& encoded) {
  PartitionFile& part = part_for(encoded.folder);
  held_bytes_ -= part.writer->held_bytes();
  part.writer->add(encoded);
  held_bytes_ += part.writer->held_bytes();
  part.rows += encoded.rows;
  if (whole_ == nullptr && part.is_open) part.file.write_back_some();
  if (held_bytes_ > settings_.budget) keep_to_budget();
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

void TableOutput::finish() {
  std::vector<OutputFile*> files;
  for (auto& [folder, part] : parts_) {
    part.writer->finish();
    files.push_back(&part.file);
  }
  for_each_index(files.size(), settings_.syncs ? threads_to_sync(files.size(), settings_.threads) : 1,
                 [&](std::size_t index) { files[index]->finish(); });
}

void TableOutput::publish() {
  for (auto& [folder, part] : parts_) part.file.publish();
  new_folders_.paths.clear();
}

std::vector<std::filesystem::path> TableOutput::targets() const {
  std::vector<std::filesystem::path> all;
  all.reserve(parts_.size());
  for (const auto& [folder, part] : parts_) all.push_back(part.file.target());
  return all;
}

std::vector<OutputReport> TableOutput::reports() const {
  std::vector<OutputReport> all;
  all.reserve(parts_.size());
  for (const auto& [folder, part] : parts_) all.push_back({part.path, part.rows});
  return all;
}

}  // namespace graphynx
