#include "formats/json/decoder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "base/errors.hpp"
#include "columns/cells.hpp"
#include "columns/lists.hpp"
#include "columns/origin.hpp"
#include "columns/tables.hpp"
#include "formats/csv/slow_path.hpp"
#include "formats/json/survey.hpp"

namespace graphynx::json {
namespace {

using Kind = Token::Kind;

// The column of each dotted name.
using Targets = std::unordered_map<std::string, u32>;
constexpr u32 unread = ~u32{0};
constexpr u32 unknown = unread - 1;

class Batch final : public DecodedBatch {
 public:
  Batch(const DecodeRequest& request, const Targets& targets, Chunk chunk)
      : request_(request),
        source_(request.source),
        targets_(targets),
        chunk_(std::move(chunk)),
        file_(source_.files[chunk_.file]),
        first_origin_(make_origin(request.first_origin_id + chunk_.file, chunk_.offset)),
        parser_(whole_objects(source_.options)) {
    table_.rows = chunk_.records.size();
    for (const u32 position : request.positions) table_.columns.push_back(start_column(position));
    for (row_ = 0; row_ < table_.rows; ++row_) add_record();
    for (Column& column : table_.columns) pad(column, table_.rows);
    for (auto& [place, row] : bad_) {
      row.origin = first_origin_ + chunk_.records[place].offset;
      bad_rows.push_back(std::move(row));
    }
    rows = to_chunk(std::move(table_));
    if (!bad_.empty()) rows = without_rows(rows, bad_);
    bytes = chunk_.text.size() - padding;
    end_origin = first_origin_ + bytes;
    lines_skipped = chunk_.lines_skipped;
    stored_bytes = chunk_.stored_bytes;
  }

  Record record_at(u64 origin) const override {
    const auto record = std::ranges::lower_bound(chunk_.records, origin - first_origin_, {}, &Chunk::Record::offset);
    if (record == chunk_.records.end()) return {0, ""};
    return {record->line, std::string(chunk_.text_of(*record))};
  }

 private:
  Column start_column(u32 position) {
    if (position == DecodeRequest::origin) {
      Column origins = numbered_from(0, table_.rows);
      for (u64& origin : origins.data_as<u64>()) origin = first_origin_ + chunk_.records[origin].offset;
      return origins;
    }
    if (file_.layout->positions[position] == CsvLayout::absent)
      return constant_column(request_, file_, position, table_.rows, bad_);
    Column column(source_.columns[position].type);
    if (!column.dtype.is_variable()) pad(column, table_.rows);
    return column;
  }

  static void pad(Column& column, std::size_t size) {
    if (column.size() == size) return;
    column.valid.resize(size, 0);
    column.resize(size);
  }

  std::string place() const { return fmt::format("{}:{}", file_.name(), chunk_.records[row_].line); }

  void add_record() {
    if (std::string problem = parser_.parse(chunk_.text_of(chunk_.records[row_])); !problem.empty()) {
      bad_[row_] = {request_.step, 0, "", std::move(problem), "correct the record"};
      return;
    }
    while (by_key_.size() < parser_.names().size()) {
      const auto found = targets_.find(parser_.names()[by_key_.size()]);
      by_key_.push_back(found != targets_.end() ? found->second : unknown);
    }
    for (const auto& [key, value] : parser_.leaves()) {
      if (by_key_[key] == unknown) meet_unknown(parser_.names()[key], value);
      if (by_key_[key] < unknown && value.kind != Kind::null) add_value(by_key_[key], value);
    }
  }

  void meet_unknown(const std::string& name, const Token& value) const {
    const auto is_child = [prefix = name + "."](const SourceColumn& column) { return column.name.starts_with(prefix); };
    if (value.kind == Kind::null && (source_.is_settled || std::ranges::any_of(source_.columns, is_child))) return;
    if (source_.is_settled)
      throw DataError(file_.name() + " has changed since the graph was built", "build the graph again");
    throw csv::TypeGuessFailed(fmt::format("{}: the key {} is in none of the first records", place(), quote(name)),
                               fmt::format("declare it in the read step: `types: {{{}: ...}}`", name));
  }

  const CellStyle& style_of(const SourceColumn& column) const {
    return source_.style_of(file_, static_cast<u32>(&column - source_.columns.data()));
  }

  std::optional<csv::CellValue> convert(const Token& token, const DType& type, const SourceColumn& column) const {
    const CsvDialect& dialect = file_.layout->dialect;
    const bool is_string = token.kind == Kind::string;
    if (token.kind == Kind::null || (is_string && csv::is_null({token.text, true}, type == DType::text, dialect)))
      return csv::CellValue{};
    if (type.is_enum() && !type.rank_of(token.text)) return {};
    if (type == DType::text) return csv::CellValue{true, 0, token.text};
    // Only a string can be a code, which a fitted column of plain numbers refuses.
    const TypeStrictness of_numbers = column.is_fixed ? TypeStrictness::declared : column.strictness;
    const std::optional<u64> word = is_string
                                        ? csv::parse_in_zone(type, token.text, column.strictness, style_of(column))
                                        : parse_word(type, token.text, of_numbers);
    return word ? std::optional(csv::CellValue{true, *word}) : std::nullopt;
  }

  std::optional<csv::CellValue> convert_list(const Token& array, const SourceColumn& column) {
    if (array.kind != Kind::array) return {};
    const DType type = column.type.element();
    bool fits = true;
    for (const Token& element : parser_.elements(array)) {
      const std::optional<csv::CellValue> value = convert(element, type, column);
      fits = fits && value && !spoils_guess(element, column);
      if (!value || !value->is_valid) {
        list_.add_null();
      } else {
        type == DType::text ? list_.add_text(value->text) : list_.add_word(value->word);
      }
    }
    fits = fits && list_.fits();
    const std::string_view packed = list_.finish();
    return fits ? std::optional(csv::CellValue{true, 0, packed}) : std::nullopt;
  }

  // It would have made the column text, though it fits.
  bool spoils_guess(const Token& element, const SourceColumn& column) const {
    return element.kind >= Kind::array && column.strictness == TypeStrictness::guessed && !source_.is_settled;
  }

  void add_value(u32 index, const Token& token) {
    const SourceColumn& wanted = source_.columns[request_.positions[index]];
    const std::optional<csv::CellValue> value =
        wanted.type == DType::list ? convert_list(token, wanted) : convert(token, wanted.type, wanted);
    if (!value) return refuse(token, wanted);
    Column& column = table_.columns[index];
    if (column.dtype.is_variable()) {
      pad(column, row_);
      column.append_text(value->text, value->is_valid);
    } else {
      column.valid[row_] = value->is_valid ? 1 : 0;
      store_words(column, row_, 1, 1, &value->word);
    }
  }

  void refuse(const Token& token, const SourceColumn& column) {
    const csv::Cell cell{token.text};
    if (!source_.is_settled && (column.filled_share == 0 || csv::could_widen(source_, column, style_of(column), cell)))
      throw csv::TypeGuessFailed(
          fmt::format("{}: column {} was taken for {} from the first records, but this one has {}", place(),
                      quote(column.name), column.type.name(), quote(token.text)),
          fmt::format("declare its type in the read step: `types: {{{}: ...}}`", column.name));
    bad_.try_emplace(
        row_, bad_cell(request_.step, column, quote(token.text), csv::remedy_for(column, style_of(column), cell)));
  }

  const DecodeRequest& request_;
  const Source& source_;
  const Targets& targets_;
  Chunk chunk_;
  const SourceFile& file_;
  u64 first_origin_;
  RecordParser parser_;
  std::vector<u32> by_key_;
  ListBuilder list_;
  Table table_;
  BadPlaces bad_;
  std::size_t row_ = 0;
};

class JsonDecoder final : public Decoder {
 public:
  explicit JsonDecoder(DecodeRequest request)
      : request_(std::move(request)), framer_(request_.source, request_.batch_bytes, request_.range) {
    const Source& source = request_.source;
    for (u32 position = 0; position < source.columns.size(); ++position) {
      if (source.files[0].layout->positions[position] != CsvLayout::absent)
        targets_[source.columns[position].name] = unread;
    }
    for (u32 index = 0; index < request_.positions.size(); ++index) {
      const u32 position = request_.positions[index];
      if (position != DecodeRequest::origin && targets_.contains(source.columns[position].name))
        targets_[source.columns[position].name] = index;
    }
  }

  std::unique_ptr<DecodedBatch> next(u64& sequence) override {
    std::optional<Chunk> chunk = framer_.next(sequence);
    return chunk ? std::make_unique<Batch>(request_, targets_, std::move(*chunk)) : nullptr;
  }

 private:
  DecodeRequest request_;
  Framer framer_;
  Targets targets_;
};

}  // namespace

std::unique_ptr<Decoder> make_decoder(DecodeRequest request) {
  return std::make_unique<JsonDecoder>(std::move(request));
}

}  // namespace graphynx::json
