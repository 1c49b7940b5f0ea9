#include <arrow/array.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/c/bridge.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "formats/arrow/module/bridge.hpp"

// pandas stores an index of evenly spaced integers as no column, but as its start, stop and step in the file's
// metadata. `set_index("id")` makes such an index of consecutive ids, and they would be lost.
namespace graphynx::arrow {
namespace {

struct RangeIndex {
  std::string name;
  i64 start;
  i64 stop;
  i64 step;

  u64 size() const {
    if (step == 0 || (step > 0 ? stop <= start : stop >= start)) return 0;
    const u64 span = static_cast<u64>(std::max(start, stop)) - static_cast<u64>(std::min(start, stop));
    return (span - 1) / (step > 0 ? static_cast<u64>(step) : 0 - static_cast<u64>(step)) + 1;
  }
  i64 at(u64 row) const { return static_cast<i64>(static_cast<u64>(start) + row * static_cast<u64>(step)); }
};

// One with no name only numbers the rows.
std::optional<RangeIndex> named_range_in(const ::arrow::KeyValueMetadata* metadata) try {
  if (metadata == nullptr || !metadata->Contains("pandas")) return {};
  const nlohmann::json facts = nlohmann::json::parse(checked(metadata->Get("pandas")));
  const nlohmann::json& index = facts.at("index_columns").at(0);
  const nlohmann::json& name = index.at("name");
  if (index.at("kind").get<std::string>() != "range" || name.is_null()) return {};
  return RangeIndex{name.is_number() ? name.dump() : name.get<std::string>(), index.at("start").get<i64>(),
                    index.at("stop").get<i64>(), index.at("step").get<i64>()};
} catch (const nlohmann::json::exception&) {
  return {};
}

class IndexedSlice final : public FileSlice {
 public:
  IndexedSlice(std::unique_ptr<FileSlice> stored, RangeIndex index, std::size_t place)
      : stored_(std::move(stored)), index_(std::move(index)), place_(place) {
    first_row = stored_->first_row;
    rows = stored_->rows;
    stored_bytes = stored_->stored_bytes;
  }

  void read(std::size_t field, const ArrayVisitor& visit) override {
    if (field != place_) return stored_->read(field - (field > place_ ? 1 : 0), visit);
    ::arrow::Int64Builder values(::arrow::system_memory_pool());
    check(values.Reserve(static_cast<i64>(rows)));
    for (std::size_t row = 0; row < rows; ++row) values.UnsafeAppend(index_.at(first_row + row));
    show(*checked(values.Finish()), visit);
  }

 private:
  std::unique_ptr<FileSlice> stored_;
  RangeIndex index_;
  std::size_t place_;
};

class IndexedScan final : public FileScan {
 public:
  // `place` is that of the index among the fields that are read.
  IndexedScan(std::unique_ptr<FileScan> stored, RangeIndex index, std::size_t place)
      : stored_(std::move(stored)), index_(std::move(index)), place_(place) {}

  std::unique_ptr<FileSlice> next() override {
    std::unique_ptr<FileSlice> slice = stored_->next();
    return slice ? std::make_unique<IndexedSlice>(std::move(slice), index_, place_) : nullptr;
  }

 private:
  std::unique_ptr<FileScan> stored_;
  RangeIndex index_;
  std::size_t place_;
};

// The index is the last field, which is where pandas puts one that it stores.
class IndexedFacts final : public FileFacts {
 public:
  IndexedFacts(std::unique_ptr<FileFacts> stored, const ::arrow::Schema& schema, RangeIndex index)
      : stored_(std::move(stored)),
        field_(schema.num_fields()),
        schema_(checked(schema.AddField(schema.num_fields(), ::arrow::field(index.name, ::arrow::int64())))),
        index_(std::move(index)) {
    for (const auto& [rows, bytes] : stored_->groups()) first_rows_.push_back(first_rows_.back() + rows);
  }

  void export_schema(ArrowSchema& schema) const override { check(::arrow::ExportSchema(*schema_, &schema)); }
  std::vector<std::pair<u64, u64>> groups() const override { return stored_->groups(); }
  std::size_t typical_bytes(u32 field) const override { return field != field_ ? stored_->typical_bytes(field) : 0; }

  std::optional<u64> bounds(u32 group, u32 field, const ArrayVisitor& visit) const override {
    if (field != field_) return stored_->bounds(group, field, visit);
    if (first_rows_.at(group) == first_rows_.at(group + 1)) return 0;
    const i64 first = index_.at(first_rows_[group]);
    const i64 last = index_.at(first_rows_[group + 1] - 1);
    ::arrow::Int64Builder ends(::arrow::system_memory_pool());
    check(ends.AppendValues({std::min(first, last), std::max(first, last)}));
    show(*checked(ends.Finish()), visit);
    return 0;
  }

  std::unique_ptr<FileScan> scan(ScanRequest request) const override {
    const std::size_t place = std::ranges::find(request.fields, field_) - request.fields.begin();
    if (std::erase(request.fields, field_) == 0) return stored_->scan(std::move(request));
    return std::make_unique<IndexedScan>(stored_->scan(std::move(request)), index_, place);
  }

 private:
  std::unique_ptr<FileFacts> stored_;
  u32 field_;
  std::shared_ptr<::arrow::Schema> schema_;
  RangeIndex index_;
  // Of each row group, and last the count of all rows.
  std::vector<u64> first_rows_{0};
};

}  // namespace

std::unique_ptr<FileFacts> with_range_index(std::unique_ptr<FileFacts> facts, const ::arrow::KeyValueMetadata* metadata,
                                            const std::function<u64()>& count_rows) {
  std::optional<RangeIndex> index = named_range_in(metadata);
  // Arrow keeps the metadata when a table is cut or added to. The range then says nothing of these rows, and pandas
  // too leaves it out.
  if (!index || index->size() != count_rows()) return facts;
  Owned<ArrowSchema> exported;
  facts->export_schema(exported);
  const std::shared_ptr<::arrow::Schema> schema = checked(::arrow::ImportSchema(&exported));
  if (!schema->GetAllFieldIndices(index->name).empty()) return facts;
  return std::make_unique<IndexedFacts>(std::move(facts), *schema, *std::move(index));
}

}  // namespace graphynx::arrow
