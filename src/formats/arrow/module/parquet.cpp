#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>
#include <parquet/size_statistics.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <deque>

#include "base/turns.hpp"
#include "formats/arrow/module/bridge.hpp"

namespace graphynx::arrow {
namespace {

using Reader = parquet::arrow::FileReader;

std::shared_ptr<Reader> open_reader(const Bytes& bytes, std::shared_ptr<parquet::FileMetaData> metadata,
                                    parquet::ArrowReaderProperties options) {
  parquet::ReaderProperties properties(::arrow::system_memory_pool());
  // So that memory does not follow the size of a row group.
  properties.enable_buffered_stream();
  properties.set_buffer_size(i64{256} << 10);
  properties.set_page_checksum_verification(true);
  options.set_use_threads(false);
  options.set_pre_buffer(false);
  options.set_arrow_extensions_enabled(true);
  // In nanoseconds, Spark's dates after 2262 would wrap round.
  options.set_coerce_int96_timestamp_unit(::arrow::TimeUnit::MICRO);
  parquet::arrow::FileReaderBuilder builder;
  check(builder.Open(make_input(bytes), properties, std::move(metadata)));
  return checked(builder.memory_pool(::arrow::system_memory_pool())->properties(options)->Build());
}

// The columns of the file that hold one field.
struct Leaves {
  std::vector<int> columns;
  std::size_t depth;
};

void add_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& columns) {
  if (field.is_leaf()) columns.push_back(field.column_index);
  for (const parquet::arrow::SchemaField& child : field.children) add_leaves(child, columns);
}

// A field of a row group can only be decoded in order. Slices take turns at each field, so threads follow one another
// across the fields, and even a file of one row group is read in parallel.
struct GroupCursors {
  struct Cursor {
    Leaves leaves;
    Turns turns;
    std::unique_ptr<::arrow::RecordBatchReader> batches;
  };

  std::shared_ptr<::arrow::Array> take(Cursor& cursor, std::size_t rows) const {
    if (!cursor.batches) cursor.batches = checked(reader->GetRecordBatchReader({group}, cursor.leaves.columns));
    ::arrow::ArrayVector parts;
    for (i64 left = static_cast<i64>(rows); left != 0; left -= parts.back()->length()) {
      const std::shared_ptr<::arrow::RecordBatch> batch = checked(cursor.batches->Next());
      if (!batch || batch->num_rows() > left) throw std::runtime_error("a column has other rows than its row group");
      parts.push_back(descend(batch->column(0), std::vector<int>(cursor.leaves.depth)));
    }
    return parts.size() == 1 ? parts[0] : checked(::arrow::Concatenate(parts));
  }

  std::shared_ptr<Reader> reader;
  int group = 0;
  std::deque<Cursor> cursors;
};

class ParquetSlice final : public FileSlice {
 public:
  ParquetSlice(std::shared_ptr<GroupCursors> group, u64 turn) : group_(std::move(group)), turn_(turn) {}
  ParquetSlice(const ParquetSlice&) = delete;
  ParquetSlice& operator=(const ParquetSlice&) = delete;
  ~ParquetSlice() override {
    for (; done_ < group_->cursors.size(); ++done_) group_->cursors[done_].turns.abandon_after(turn_);
  }

  void read(std::size_t index, const ArrayVisitor& visit) override {
    GroupCursors::Cursor& cursor = group_->cursors[index];
    if (!cursor.turns.wait_for(turn_)) throw std::runtime_error("earlier rows have failed");
    const std::shared_ptr<::arrow::Array> array = group_->take(cursor, rows);
    cursor.turns.pass();
    ++done_;
    show(*array, visit);
  }

 private:
  std::shared_ptr<GroupCursors> group_;
  u64 turn_;
  std::size_t done_ = 0;
};

class ParquetScan final : public FileScan {
 public:
  ParquetScan(ScanRequest request, std::shared_ptr<Reader> reader, std::vector<Leaves> fields,
              std::vector<std::pair<u64, u64>> groups)
      : request_(std::move(request)),
        reader_(std::move(reader)),
        fields_(std::move(fields)),
        groups_(std::move(groups)) {}

  std::unique_ptr<FileSlice> next() override {
    for (; group_ < groups_.size(); first_row_ += groups_[group_++].first, turn_ = 0) {
      const auto [rows, bytes] = groups_[group_];
      const u64 start = turn_ * request_.slice_rows;
      if (start >= rows || std::ranges::binary_search(request_.skipped_groups, group_)) continue;
      if (turn_ == 0) start_group();
      auto slice = std::make_unique<ParquetSlice>(cursors_, turn_++);
      slice->first_row = first_row_ + start;
      slice->rows = std::min<u64>(request_.slice_rows, rows - start);
      slice->stored_bytes = static_cast<u64>(u128{bytes} * (start + slice->rows) / rows - u128{bytes} * start / rows);
      return slice;
    }
    return nullptr;
  }

 private:
  void start_group() {
    cursors_ = std::make_shared<GroupCursors>();
    cursors_->reader = reader_;
    cursors_->group = static_cast<int>(group_);
    for (const Leaves& leaves : fields_) cursors_->cursors.emplace_back().leaves = leaves;
  }

  ScanRequest request_;
  std::shared_ptr<Reader> reader_;
  std::vector<Leaves> fields_;
  std::vector<std::pair<u64, u64>> groups_;
  u32 group_ = 0;
  u64 first_row_ = 0;
  u64 turn_ = 0;
  std::shared_ptr<GroupCursors> cursors_;
};

template <class Manifest>
auto& field_at(Manifest& manifest, std::span<const int> path) {
  auto* field = &manifest.schema_fields.at(path[0]);
  for (const int child : path.subspan(1)) field = &field->children.at(child);
  return *field;
}

class ParquetFacts final : public FileFacts {
 public:
  explicit ParquetFacts(const Bytes& bytes) {
    const std::shared_ptr<Reader> reader = open_reader(bytes, nullptr, parquet::ArrowReaderProperties());
    metadata_ = reader->parquet_reader()->metadata();
    std::shared_ptr<::arrow::Schema> schema;
    check(reader->GetSchema(&schema));
    fields_ = flatten(*schema);
    for (const FlatField& flat : fields_)
      add_leaves(field_at(reader->manifest(), flat.path),
                 leaves_.emplace_back(std::vector<int>(), flat.path.size() - 1).columns);
  }

  const parquet::FileMetaData& metadata() const { return *metadata_; }
  void export_schema(ArrowSchema& schema) const override { export_flat_schema(fields_, schema); }
  // Only a file whose footer is plain gets this far.
  bool is_encrypted() const override { return metadata_->is_encryption_algorithm_set(); }

  std::vector<std::pair<u64, u64>> groups() const override {
    std::vector<std::pair<u64, u64>> all;
    i64 rows = 0;
    for (int index = 0; index < metadata_->num_row_groups(); ++index) {
      const std::unique_ptr<parquet::RowGroupMetaData> group = metadata_->RowGroup(index);
      i64 bytes = 0;
      for (int column = 0; column < group->num_columns(); ++column) {
        const std::unique_ptr<parquet::ColumnChunkMetaData> chunk = group->ColumnChunk(column);
        bytes += chunk->total_compressed_size();
        if (metadata_->schema()->Column(column)->max_repetition_level() == 0 &&
            chunk->num_values() != group->num_rows())
          throw std::runtime_error("a column has other rows than its row group");
      }
      if (group->num_rows() < 0 || __builtin_add_overflow(rows, group->num_rows(), &rows))
        throw std::runtime_error("a row group has no proper size");
      all.emplace_back(group->num_rows(), bytes);
    }
    return all;
  }

  std::size_t typical_bytes(u32 field) const override {
    i64 most = 0;
    for (int index = 0; index < metadata_->num_row_groups(); ++index) {
      const std::unique_ptr<parquet::RowGroupMetaData> group = metadata_->RowGroup(index);
      i64 bytes = 0;
      for (const int column : leaves_[field].columns) {
        const std::unique_ptr<parquet::ColumnChunkMetaData> chunk = group->ColumnChunk(column);
        // A dictionary hides how long its texts are once decoded, unless the writer has counted that.
        const std::shared_ptr<parquet::SizeStatistics> sizes = chunk->size_statistics();
        const i64 decoded = sizes ? sizes->unencoded_byte_array_data_bytes.value_or(0) : 0;
        bytes += std::clamp<i64>(std::max(decoded, chunk->total_uncompressed_size()), 0, i64{1} << 40);
      }
      most = std::max(most, bytes / std::max<i64>(group->num_rows(), 1));
    }
    return static_cast<std::size_t>(most);
  }

  std::optional<u64> bounds(u32 group, u32 field, const ArrayVisitor& visit) const override {
    if (fields_[field].field->type()->num_fields() != 0 || leaves_[field].columns.size() != 1) return {};
    const std::shared_ptr<parquet::Statistics> statistics =
        metadata_->RowGroup(static_cast<int>(group))->ColumnChunk(leaves_[field].columns[0])->statistics();
    if (!statistics) return {};
    std::shared_ptr<::arrow::Scalar> least;
    std::shared_ptr<::arrow::Scalar> greatest;
    if (statistics->HasMinMax() && parquet::arrow::StatisticsAsScalars(*statistics, &least, &greatest).ok()) {
      const auto array_of = [](const ::arrow::Scalar& value) {
        return checked(::arrow::MakeArrayFromScalar(value, 1));
      };
      const std::shared_ptr<::arrow::DataType>& type = fields_[field].field->type();
      // Arrow's own types, such as durations, are stored as integers of another unit.
      const bool is_alike = type->id() == least->type->id() || ::arrow::is_base_binary_like(least->type->id());
      if (is_alike) show(*checked(::arrow::Concatenate({array_of(*least), array_of(*greatest)})), visit);
    }
    return statistics->HasNullCount() ? std::optional<u64>(statistics->null_count()) : std::nullopt;
  }

  std::unique_ptr<FileScan> scan(ScanRequest request) const override {
    std::vector<Leaves> wanted;
    wanted.reserve(request.fields.size());
    for (const u32 field : request.fields) wanted.push_back(leaves_[field]);
    parquet::ArrowReaderProperties options;
    for (const Leaves& leaves : wanted)
      options.set_read_dictionary(leaves.columns[0], has_small_dictionaries(leaves.columns[0]));
    options.set_batch_size(static_cast<i64>(request.slice_rows));
    std::shared_ptr<Reader> reader = open_reader(request.bytes, metadata_, options);
    for (const u32 field : request.fields) allow_null_tensors(*reader, field);
    return std::make_unique<ParquetScan>(std::move(request), std::move(reader), std::move(wanted), groups());
  }

 private:
  // We look text up several times as fast as Arrow does, but get the whole dictionary with each slice.
  bool has_small_dictionaries(int column) const {
    const auto is_plain_data = [](const parquet::PageEncodingStats& pages) {
      return pages.page_type != parquet::PageType::DICTIONARY_PAGE &&
             pages.encoding != parquet::Encoding::RLE_DICTIONARY &&
             pages.encoding != parquet::Encoding::PLAIN_DICTIONARY;
    };
    for (int group = 0; group < metadata_->num_row_groups(); ++group) {
      const auto chunk = metadata_->RowGroup(group)->ColumnChunk(column);
      if (!chunk->has_dictionary_page() ||
          chunk->data_page_offset() > chunk->dictionary_page_offset() + (i64{32} << 10) ||
          chunk->encoding_stats().empty() || std::ranges::any_of(chunk->encoding_stats(), is_plain_data))
        return false;
    }
    return metadata_->schema()->Column(column)->logical_type()->is_string();
  }

  // Arrow 25 fails on a fixed-size list that is null, and has no option to read one as a plain list.
  void allow_null_tensors(Reader& reader, u32 index) const {
    const auto* tensor = dynamic_cast<const ::arrow::FixedSizeListType*>(fields_[index].field->type().get());
    for (int group = 0; tensor != nullptr && group < metadata_->num_row_groups(); ++group) {
      const auto statistics = metadata_->RowGroup(group)->ColumnChunk(leaves_[index].columns[0])->statistics();
      if (statistics && statistics->HasNullCount() && statistics->null_count() == 0) continue;
      // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast)
      auto& field = field_at(const_cast<parquet::arrow::SchemaManifest&>(reader.manifest()), fields_[index].path).field;
      field = field->WithType(::arrow::list(tensor->value_field()));
      return;
    }
  }

  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::vector<FlatField> fields_;
  std::vector<Leaves> leaves_;
};

}  // namespace

std::unique_ptr<FileFacts> open_parquet(const Bytes& bytes) {
  auto facts = std::make_unique<ParquetFacts>(bytes);
  if (facts->is_encrypted()) return facts;
  const parquet::FileMetaData& footer = facts->metadata();
  return with_range_index(std::move(facts), footer.key_value_metadata().get(), [&] { return footer.num_rows(); });
}

}  // namespace graphynx::arrow
