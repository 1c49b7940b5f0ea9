#include "models/tensor_plans/tensor_plan.hpp"

#include <algorithm>
#include <graphynx/error.hpp>

#include "models/ops/index_flag.hpp"

namespace graphynx {

DType storage_for(const DType& type) {
  if (type.is_float()) return type == DType::f64 ? DType::f64 : DType::f32;
  return type.size() < 4 || type == DType::i32 ? DType::i32 : DType::i64;
}

std::vector<Strided*> Loop::accesses() {
  std::vector<Strided*> all{&out.at};
  for (Operand& operand : operands) {
    all.push_back(&operand.from.at);
    for (Guard& guard : operand.guards) all.push_back(&guard.index);
  }
  return all;
}

void Loop::simplify() {
  const std::vector<Strided*> all = accesses();
  const auto drop = [&](std::size_t axis) {
    dims.erase(dims.begin() + axis);
    for (Strided* each : all) each->strides.erase(each->strides.begin() + axis);
    kept -= axis < kept ? 1 : 0;
  };
  for (std::size_t axis = dims.size(); axis-- > 0;) {
    if (dims[axis] == 1) drop(axis);
  }
  for (std::size_t axis = dims.size(); axis-- > 1;) {
    const auto follows = [&](const Strided* each) {
      return each->strides[axis - 1] == each->strides[axis] * dims[axis];
    };
    if (axis == kept || !std::ranges::all_of(all, follows)) continue;
    dims[axis] *= dims[axis - 1];
    drop(axis - 1);
  }
  if (kept == dims.size()) reduction.reset();
  if (kept == 0) {
    dims.insert(dims.begin(), ++kept);
    for (Strided* each : all) each->strides.insert(each->strides.begin(), 0);
  }
  for (Strided* each : all) each->dims = dims;
}

u32 output_of(const Task& task) {
  return std::visit([](const auto& each) { return each.out.buffer; }, task);
}

std::size_t TensorPlan::largest_buffer_bytes() const {
  std::size_t largest = 0;
  for (const Buffer& buffer : buffers) largest = std::max(largest, buffer.bytes());
  return largest;
}

std::vector<NamedTensor> TensorPlan::collect(const std::function<void(u32, const Tensor&)>& fetch) const {
  const auto fetched = [&](u32 buffer, Dims dims) {
    Tensor stored = uninitialized_tensor(buffers[buffer].storage, std::move(dims));
    if (stored.size() != 0) fetch(buffer, stored);
    return stored;
  };
  if (index_flag && word_at(fetched(*index_flag, {}), 0) != 0) fail_for_an_index();
  std::vector<NamedTensor> all;
  all.reserve(outputs.size());
  for (const Output& output : outputs)
    all.push_back({output.name, fetched(output.buffer, output.dims).to(output.dtype)});
  return all;
}

}  // namespace graphynx
