#include "models/tensor_plans/tensor_products.hpp"

#include "models/ops/elementwise.hpp"
#include "models/ops/ops.hpp"

namespace graphynx {
namespace {

// As [batch, rows, columns], in the way that a product takes them.
Access matrices(PlanWriter& writer, const Term& term, const Dims& whole, const Dims& dims, const DType& storage) {
  const auto seen = [&](const Access& held) -> std::optional<Access> {
    std::optional<Strided> at = held.at.broadcast_to(whole).reshaped(dims);
    if (!at || writer.storage_of(held) != storage) return {};
    std::vector<i64>& strides = at->strides;
    if (dims[2] == 1) strides[2] = 1;
    if (dims[1] == 1) strides[1] = strides[2] == 1 ? dims[2] : 1;
    const bool is_plain = (strides[2] == 1 && strides[1] >= dims[2]) || (strides[1] == 1 && strides[2] >= dims[1]);
    return is_plain && strides[0] >= 0 && at->offset == 0 ? std::optional<Access>({held.buffer, *at}) : std::nullopt;
  };
  if (std::optional<Access> held = term.plain() != nullptr ? seen(*term.plain()) : std::nullopt) return *held;
  const bool is_one_matrix = count_of(term.dims) == dims[1] * dims[2];
  return *seen(writer.as_row_major(is_one_matrix ? term : term.broadcast_to(whole), storage));
}

}  // namespace

Term write_product(PlanWriter& writer, const Term& a, const Term& b, const Dims& dims,
                   const std::optional<DType>& library_precision) {
  const std::size_t rank = dims.size();
  const i64 k = a.dims.back();
  Dims left = dims;
  Dims right = dims;
  left[rank - 1] = right[rank - 2] = k;
  if (k == 0) return {a.dtype, dims, 0};
  if (kind_of(a.dtype) != Kind::f32) {
    Dims all = dims;
    all.push_back(k);
    const auto lined_up = [&](const Term& term, const Dims& whole, std::initializer_list<i64> last) {
      std::vector<i64> order = nn::axes_from(0, rank - 2);
      order.insert(order.end(), last);
      return writer.cheap(term).broadcast_to(whole).permuted(order).broadcast_to(all);
    };
    const auto end = static_cast<i64>(rank);
    return writer.reduce(TensorOp::sum,
                         call_of(TensorOp::multiply, lined_up(a, left, {end - 2, -1, end - 1}),
                                 lined_up(b, right, {-1, end - 1, end - 2})),
                         rank);
  }
  const DType storage = library_precision.value_or(DType::f32);
  const i64 n = dims[rank - 1];
  // If all of the batch meet one matrix, they are just more rows.
  const bool has_one_right = count_of(b.dims) == k * n;
  const i64 m = has_one_right ? count_of(dims) / n : dims[rank - 2];
  const i64 batch = count_of(dims) / n / m;
  const Product product{matrices(writer, a, left, {batch, m, k}, storage),
                        matrices(writer, b, has_one_right ? b.dims : right, {batch, k, n}, storage),
                        {writer.add_buffer(storage, count_of(dims), writer.is_fixed(a) && writer.is_fixed(b)),
                         Strided::row_major({batch, m, n})},
                        library_precision.has_value()};
  writer.add(product);
  return stored_term(a.dtype, {product.out.buffer, Strided::row_major(dims)});
}

}  // namespace graphynx
