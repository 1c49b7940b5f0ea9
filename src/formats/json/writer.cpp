#include "formats/json/writer.hpp"

#include "columns/json_text.hpp"

namespace graphynx::json {

std::string encode_rows(const Schema& fields, const Table& table, std::span<const std::size_t> columns,
                        std::string_view separator) {
  std::vector<std::string> keys;
  for (const Field& field : fields) {
    append_json_text(keys.emplace_back(keys.empty() ? "{" : ","), field.name);
    keys.back() += ':';
  }
  std::string out;
  for (std::size_t row = 0; row < table.rows; ++row) {
    if (row != 0) out += separator;
    for (std::size_t i = 0; i < columns.size(); ++i) append_json_cell(out += keys[i], table.columns[columns[i]], row);
    out += '}';
  }
  return out;
}

}  // namespace graphynx::json
