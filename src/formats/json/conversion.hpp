#pragma once

#include "base/portable.hpp"
#include "columns/lists.hpp"
#include "formats/csv/slow_path.hpp"
#include "formats/json/record.hpp"

namespace graphynx::json {

// The cells of one column in a block of rows.
struct Cells {
  u8* valid;
  // One of these, by the column's type.
  u64* words;
  GxText* texts;
};

// Turns the tokens of one key into the values of its column.
class Converter {
 public:
  Converter(const Source& source, const SourceFile& file, u32 position);

  // False if the token does not fit. Text is copied to the arena.
  bool convert(const Token& token, const Cells& to, std::size_t row, RecordParser& parser, Arena& arena);
  // The same for tokens that Shapes has matched, which outlast the block. It sets the doubt of each row that it leaves.
  void convert_matched(const Token* tokens, const Cells& to, std::size_t first, std::size_t end, u8* doubts,
                       RecordParser& parser, Arena& arena);

  const SourceColumn& column;
  const CellStyle& style;

 private:
  std::optional<csv::CellValue> convert_scalar(const Token& token, const DType& type) const;
  std::optional<csv::CellValue> convert_list(const Token& array, RecordParser& parser);

  const CsvDialect& dialect_;
  bool is_settled_;
  ListBuilder list_;
};

}  // namespace graphynx::json
