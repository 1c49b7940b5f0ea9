#include "formats/stored/decoder.hpp"

#include <algorithm>
#include <graphynx/error.hpp>
#include <mutex>

#include "base/utf8.hpp"
#include "columns/json_text.hpp"
#include "columns/origin.hpp"
#include "columns/tables.hpp"
#include "formats/stored/conversion.hpp"
#include "io/file.hpp"

namespace graphynx::stored {
namespace {

// What did not fit its column, by row and column.
using BadCells = std::map<std::pair<std::size_t, std::size_t>, std::string>;

class Batch final : public DecodedBatch {
 public:
  Batch(const DecodeRequest& request, u64 first_origin, Chunk all, BadPlaces bad, BadCells bad_cells)
      : request_(request), first_origin_(first_origin), bad_cells_(std::move(bad_cells)) {
    end_origin = first_origin + all.rows;
    rows = std::move(all);
    if (bad.empty()) return;
    for (auto& [place, row] : bad) {
      row.origin = first_origin + place;
      bad_rows.push_back(std::move(row));
    }
    with_bad_rows_ = std::exchange(rows, without_rows(rows, bad));
  }

  // The columns that were read, as an object of JSON.
  Record record_at(u64 origin) const override {
    const Chunk& table = with_bad_rows_ ? *with_bad_rows_ : rows;
    std::string raw = "{";
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      if (request_.positions[i] == DecodeRequest::origin) continue;
      append_json_text(raw += raw.size() == 1 ? "" : ",", request_.source.columns[request_.positions[i]].name);
      if (const auto misfit = bad_cells_.find({origin - first_origin_, i}); misfit != bad_cells_.end()) {
        append_json_text(raw += ':', repair_utf8(misfit->second));
      } else {
        append_json_cell(raw += ':', to_column(table.columns[i].slice(origin - first_origin_, 1)), 0);
      }
    }
    return {origin_offset(origin) + 1, raw + "}"};
  }

 private:
  const DecodeRequest& request_;
  u64 first_origin_;
  BadCells bad_cells_;
  std::optional<Chunk> with_bad_rows_;
};

class StoredDecoder final : public Decoder {
 public:
  explicit StoredDecoder(DecodeRequest request) : request_(std::move(request)), file_(request_.range.first) {}

  std::unique_ptr<DecodedBatch> next(u64& sequence) override {
    const auto [index, slice] = claim(sequence);
    if (!slice) return nullptr;
    const SourceFile& file = request_.source.files[index];
    const u64 first_origin = make_origin(request_.first_origin_id + index, slice->first_row);
    Chunk table{{}, slice->rows};
    table.columns.reserve(request_.positions.size());
    BadPlaces bad;
    BadCells bad_cells;
    for (std::size_t read = 0; const u32 position : request_.positions) {
      if (position == DecodeRequest::origin) {
        table.columns.push_back(row_numbers(first_origin, table.rows));
      } else if (is_in(file, position)) {
        const SourceColumn& wanted = request_.source.columns[position];
        const bool needs_checks = file.layout->dialect.nulls || (wanted.type.is_enum() && !wanted.is_stored);
        std::vector<Flaw> flaws;
        if (needs_checks || !slice->borrow(read, wanted, table))
          table.columns.push_back(to_vector(read_as(*slice, read, wanted, file.layout->dialect, flaws)));
        ++read;
        for (Flaw& flaw : flaws) {
          bad.try_emplace(flaw.row, bad_cell(request_.step, wanted, flaw.value, std::move(flaw.hint)));
          bad_cells.try_emplace({flaw.row, table.columns.size() - 1}, std::move(flaw.value));
        }
      } else {
        table.columns.push_back(to_vector(constant_column(request_, file, position, table.rows, bad)));
      }
    }
    auto batch =
        std::make_unique<Batch>(request_, first_origin, std::move(table), std::move(bad), std::move(bad_cells));
    batch->bytes = batch->stored_bytes = slice->stored_bytes;
    return batch;
  }

 private:
  static bool is_in(const SourceFile& file, u32 position) {
    const u32 field = file.layout->positions[position];
    return field != CsvLayout::absent && file.stored->fields[field].type;
  }

  std::pair<u32, std::unique_ptr<StoredTable::Slice>> claim(u64& sequence) {
    const std::scoped_lock lock(mutex_);
    sequence = next_sequence_++;
    // After a failure, others find the end.
    u32 index = std::exchange(file_, ~u32{0});
    for (; index < request_.range.end_in(request_.source); ++index, scan_.reset()) {
      if (!scan_) scan_ = open(request_.source.files[index]);
      if (std::unique_ptr<StoredTable::Slice> slice = scan_->next()) return {file_ = index, std::move(slice)};
    }
    return {};
  }

  std::unique_ptr<StoredTable::Scan> open(const SourceFile& file) const {
    const bool is_on_disk = !file.copy && !file.is_in_memory;
    const auto opened = is_on_disk ? std::make_shared<const File>(File::open(file.path)) : file.copy;
    std::error_code error;
    if (is_on_disk &&
        (opened->size() != file.stored_bytes || std::filesystem::last_write_time(file.path, error) != file.changed_at))
      throw DataError(file.name() + " has changed since the graph was built", "build the graph again");
    std::vector<u32> fields;
    std::size_t row_bytes = 1;
    for (const u32 position : request_.positions) {
      if (position == DecodeRequest::origin || !is_in(file, position)) continue;
      fields.push_back(file.layout->positions[position]);
      const SourceColumn& column = request_.source.columns[position];
      row_bytes += column.type.is_variable() ? 2 * sizeof(u64) : column.width * column.type.size();
    }
    row_bytes = std::max({row_bytes, request_.source.typical_record_bytes, sizeof(u64)});
    std::vector<u32> skipped;
    for (u32 group = 0; group < file.stored->groups.size(); ++group) {
      if (group < request_.range.first_group || group >= request_.range.end_group ||
          std::ranges::binary_search(file.skipped_groups, group))
        skipped.push_back(group);
    }
    std::size_t slice_rows = request_.batch_bytes / row_bytes + 1;
    // Enough slices to keep all threads busy to the end.
    if (const std::optional<u64> rows = file.stored->rows_in_memory)
      slice_rows = std::min<u64>(slice_rows, std::clamp<u64>(*rows / (8 * request_.threads), 1 << 14, 1 << 17));
    return file.stored->scan(opened, std::move(fields), skipped, slice_rows);
  }

  DecodeRequest request_;
  std::mutex mutex_;
  u64 next_sequence_ = 0;
  u32 file_;
  std::unique_ptr<StoredTable::Scan> scan_;
};

}  // namespace

std::unique_ptr<Decoder> make_decoder(DecodeRequest request) {
  return std::make_unique<StoredDecoder>(std::move(request));
}

}  // namespace graphynx::stored
