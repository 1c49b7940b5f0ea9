#include "models/tensor_plans/tensor_columns.hpp"

namespace graphynx {

Tensor tensor_of(const Column& column, Dims dims) {
  if (column.dtype != DType::text)
    return Tensor::wrap(column.dtype, std::move(dims),
                        {std::shared_ptr<void>(), const_cast<char*>(column.data.data())});
  Tensor texts(DType::text, std::move(dims));
  for (std::size_t row = 0; std::string& text : texts.texts()) text = column.text(row++);
  return texts;
}

Column column_of(const Tensor& tensor, std::size_t rows) {
  Column column(tensor.dtype(), tensor.size() / rows);
  if (tensor.dtype() == DType::text) {
    for (const std::string& text : tensor.texts()) column.append_text(text);
    return column;
  }
  column.valid.assign(rows, 1);
  column.data.assign(static_cast<const char*>(tensor.data()),
                     static_cast<const char*>(tensor.data()) + tensor.byte_size());
  return column;
}

}  // namespace graphynx
