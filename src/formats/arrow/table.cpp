#include "formats/arrow/table.hpp"

#include <fmt/format.h>

#include <graphynx/error.hpp>

#include "base/utf8.hpp"
#include "formats/arrow/import.hpp"
#include "formats/format.hpp"
#include "formats/stored/sniffer.hpp"
#include "io/file_system.hpp"

namespace graphynx::arrow {
namespace {

Bytes bytes_of(const std::shared_ptr<const ReadableFile>& file) {
  return {file->size(), [file](u64 offset, std::span<char> into) { return file->read_at(offset, into); }};
}

// Names the file in the module's errors.
struct Blame {
  std::string name;
  std::string_view format;

  template <class Work>
  auto operator()(const Work& work) const {
    try {
      return work();
    } catch (const Error&) {
      throw;
    } catch (const std::exception& error) {
      const std::string_view what = error.what();
      throw DataError(
          fmt::format("{} cannot be read as {}: {}", name, format, repair_utf8(what.substr(0, what.find('\n')))),
          "if it is damaged or cut short, fetch or write the file again");
    }
  }
};

class ImportedSlice final : public StoredTable::Slice {
 public:
  ImportedSlice(std::unique_ptr<FileSlice> slice, Blame blame) : slice_(std::move(slice)), blame_(std::move(blame)) {
    first_row = slice_->first_row;
    rows = slice_->rows;
    stored_bytes = slice_->stored_bytes;
  }

  Column read(std::size_t index, const SourceColumn& wanted, std::vector<Flaw>& flaws) override {
    Column column(wanted.type);
    const std::optional<DType> declared = wanted.is_stored ? std::nullopt : std::optional(wanted.type);
    blame_([&] {
      slice_->read(index, [&](const ArrowSchema& schema, const ArrowArray& array) {
        column = import_column(schema, array, declared, flaws);
      });
    });
    return column;
  }

 private:
  std::unique_ptr<FileSlice> slice_;
  Blame blame_;
};

class ImportedScan final : public StoredTable::Scan {
 public:
  ImportedScan(std::unique_ptr<FileScan> scan, Blame blame) : scan_(std::move(scan)), blame_(std::move(blame)) {}

  std::unique_ptr<StoredTable::Slice> next() override {
    std::unique_ptr<FileSlice> slice = blame_([&] { return scan_->next(); });
    return slice ? std::make_unique<ImportedSlice>(std::move(slice), blame_) : nullptr;
  }

 private:
  std::unique_ptr<FileScan> scan_;
  Blame blame_;
};

class ImportedTable final : public StoredTable {
 public:
  ImportedTable(std::unique_ptr<FileFacts> facts, Blame blame) : facts_(std::move(facts)), blame_(std::move(blame)) {
    if (facts_->is_encrypted())
      throw DataError(blame_.name + " is encrypted Parquet, which graphynx cannot read",
                      "decrypt it with its keys first");
    Owned<ArrowSchema> schema;
    facts_->export_schema(schema);
    for (const ArrowSchema* child : std::span(schema.children, schema.n_children))
      fields.push_back(import_field(*child));
    for (u32 field = 0; field < fields.size(); ++field) {
      if (fields[field].type && fields[field].type->is_variable())
        fields[field].typical_bytes = facts_->typical_bytes(field);
    }
    for (const auto& [rows, bytes] : facts_->groups()) groups.push_back({rows, bytes});
  }

  // Ordered categories are not in the schema, but come with the first rows.
  void find_categories(const Bytes& bytes) {
    Owned<ArrowSchema> schema;
    facts_->export_schema(schema);
    std::vector<u32> ordered;
    for (u32 field = 0; field < fields.size(); ++field) {
      if (awaits_categories(*schema.children[field], fields[field])) ordered.push_back(field);
    }
    if (ordered.empty()) return;
    const std::unique_ptr<FileScan> first_rows = facts_->scan({bytes, ordered, {}, 1});
    const std::unique_ptr<FileSlice> slice = first_rows->next();
    for (std::size_t i = 0; slice && i < ordered.size(); ++i)
      slice->read(i, [&](const ArrowSchema& type, const ArrowArray& array) {
        take_categories(type, array, fields[ordered[i]]);
      });
  }

  Bounds bounds(u32 group, u32 field) const override {
    Bounds found;
    const auto take = [&](const ArrowSchema& schema, const ArrowArray& array) {
      if (import_field(schema).type != fields[field].type) return;
      std::vector<Flaw> flaws;
      found.range = import_column(schema, array, {}, flaws);
      if (!flaws.empty()) found.range.reset();
    };
    found.nulls = blame_([&] { return facts_->bounds(group, field, take); });
    return found;
  }

  std::unique_ptr<Scan> scan(std::shared_ptr<const ReadableFile> file, std::vector<u32> wanted,
                             std::span<const u32> skipped, std::size_t slice_rows) const override {
    const ScanRequest request{bytes_of(file), std::move(wanted), {skipped.begin(), skipped.end()}, slice_rows};
    return std::make_unique<ImportedScan>(blame_([&] { return facts_->scan(request); }), blame_);
  }

 private:
  std::unique_ptr<FileFacts> facts_;
  Blame blame_;
};

}  // namespace

Source sniff_with(Codec Module::* codec, Source source) {
  const std::string_view title = format_of(source.format).title;
  return stored::sniff(std::move(source), [&](const std::shared_ptr<const ReadableFile>& file) {
    const Blame blame{file->name(), title};
    return blame([&] {
      auto table = std::make_shared<ImportedTable>((load_module().*codec).open(bytes_of(file)), blame);
      table->find_categories(bytes_of(file));
      return table;
    });
  });
}

}  // namespace graphynx::arrow
