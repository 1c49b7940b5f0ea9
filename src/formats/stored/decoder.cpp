#include "formats/stored/decoder.hpp"

#include <algorithm>
#include <graphynx/error.hpp>
#include <mutex>

#include "core/file.hpp"
#include "core/json_text.hpp"
#include "core/origin.hpp"
#include "core/tables.hpp"
#include "formats/stored/conversion.hpp"

namespace graphynx::stored {
namespace {

class Batch final : public DecodedBatch {
 public:
  Batch(const DecodeRequest& request, u64 first_origin, Table all, BadPlaces bad)
      : request_(request), first_origin_(first_origin) {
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
    const Table& table = with_bad_rows_ ? *with_bad_rows_ : rows;
    std::string raw = "{";
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      if (request_.positions[i] == DecodeRequest::origin) continue;
      append_json_text(raw += raw.size() == 1 ? "" : ",", request_.source.columns[request_.positions[i]].name);
      append_json_cell(raw += ':', table.columns[i], origin - first_origin_);
    }
    return {origin_offset(origin) + 1, raw + "}"};
  }

 private:
  const DecodeRequest& request_;
  u64 first_origin_;
  std::optional<Table> with_bad_rows_;
};

class StoredDecoder final : public Decoder {
 public:
  explicit StoredDecoder(DecodeRequest request) : request_(std::move(request)) {}

  std::unique_ptr<DecodedBatch> next(u64& sequence) override {
    const auto [index, slice] = claim(sequence);
    if (!slice) return nullptr;
    const SourceFile& file = request_.source.files[index];
    const u64 first_origin = make_origin(request_.first_origin_id + index, slice->first_row);
    Table table{{}, slice->rows};
    BadPlaces bad;
    for (std::size_t read = 0; const u32 position : request_.positions) {
      if (position == DecodeRequest::origin) {
        table.columns.push_back(numbered_from(first_origin, table.rows));
      } else if (is_in(file, position)) {
        table.columns.push_back(read_column(*slice, read++, request_.source.columns[position], file, bad));
      } else {
        table.columns.push_back(constant_column(request_, file, position, table.rows, bad));
      }
    }
    auto batch = std::make_unique<Batch>(request_, first_origin, std::move(table), std::move(bad));
    batch->bytes = batch->stored_bytes = slice->stored_bytes;
    return batch;
  }

 private:
  static bool is_in(const SourceFile& file, u32 position) {
    const u32 field = file.layout->positions[position];
    return field != CsvLayout::absent && file.stored->fields[field].type;
  }

  Column read_column(StoredTable::Slice& slice, std::size_t index, const SourceColumn& wanted, const SourceFile& file,
                     BadPlaces& bad) const {
    std::vector<Flaw> flaws;
    Column column = slice.read(index, wanted, flaws);
    for (const Flaw& flaw : flaws) column.valid[flaw.row] = 0;
    const CsvDialect& dialect = file.layout->dialect;
    if (column.dtype != wanted.type) {
      column = convert(column, wanted, dialect, flaws);
    } else if (column.dtype == DType::text && dialect.nulls) {
      for (std::size_t row = 0; row < column.size(); ++row)
        column.valid[row] &= std::ranges::count(*dialect.nulls, column.text(row)) == 0 ? 1 : 0;
    }
    for (Flaw& flaw : flaws) {
      column.valid[flaw.row] = 0;
      bad.try_emplace(flaw.row, bad_cell(request_.step, wanted, flaw.value, std::move(flaw.hint)));
    }
    return column;
  }

  std::pair<u32, std::unique_ptr<StoredTable::Slice>> claim(u64& sequence) {
    const std::scoped_lock lock(mutex_);
    sequence = next_sequence_++;
    // After a failure, others find the end.
    u32 index = std::exchange(file_, ~u32{0});
    for (; index < request_.source.files.size(); ++index, scan_.reset()) {
      if (!scan_) scan_ = open(request_.source.files[index]);
      if (std::unique_ptr<StoredTable::Slice> slice = scan_->next()) return {file_ = index, std::move(slice)};
    }
    return {};
  }

  std::unique_ptr<StoredTable::Scan> open(const SourceFile& file) const {
    const auto opened = file.copy ? file.copy : std::make_shared<const File>(File::open(file.path));
    std::error_code error;
    if (!file.copy &&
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
    return file.stored->scan(opened, std::move(fields), file.skipped_groups, request_.batch_bytes / row_bytes + 1);
  }

  DecodeRequest request_;
  std::mutex mutex_;
  u64 next_sequence_ = 0;
  u32 file_ = 0;
  std::unique_ptr<StoredTable::Scan> scan_;
};

}  // namespace

std::unique_ptr<Decoder> make_decoder(DecodeRequest request) {
  return std::make_unique<StoredDecoder>(std::move(request));
}

}  // namespace graphynx::stored
