#include "graph/source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "graph/stored_table.hpp"

namespace graphynx {

void require_column_type(const std::string& name, const TensorType& type) {
  if (type.shape.rank() == 0 || type.shape[0] != Dim::rows() || type.row_width() == 0)
    throw PipelineError(fmt::format("{} is {}, which is no column", quote(name), type.to_string()),
                        "use `TensorType::column`");
  if (type.dtype == DType::custom || (type.dtype.is_variable() && type.row_width() != 1) ||
      type.layout != Layout::row_major)
    throw PipelineError(fmt::format("{} cannot be {}", quote(name), type.to_string()));
}

TensorType SourceColumn::column_type() const {
  return width == 1 ? TensorType::column(type) : TensorType::column(type, static_cast<i64>(width));
}

bool Source::can_reread() const {
  return std::ranges::none_of(
      files, [](const SourceFile& file) { return file.pipe != nullptr || (file.stored && file.stored->is_read_once); });
}

u64 Source::stored_bytes() const {
  u64 bytes = 0;
  for (const SourceFile& file : files) bytes += file.stored_bytes;
  return bytes;
}

}  // namespace graphynx
