#include "columns/tensor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <graphynx/error.hpp>

#include "base/buffer.hpp"
#include "base/limits.hpp"
#include "base/portable.hpp"
#include "columns/words.hpp"

namespace graphynx {
namespace {

void require_plain(const DType& dtype) {
  if (dtype != DType::boolean && !dtype.is_integer() && !dtype.is_float())
    throw PipelineError("a tensor holds integers, floats, bools or text, not " + dtype.name());
}

}  // namespace

i64 count_of(std::span<const i64> dims) {
  const auto most_elements = static_cast<i64>(limit_of(Limit::tensor_elements));
  if (std::ranges::any_of(dims, [](i64 dim) { return dim < 0 || dim > INT32_MAX; }))
    throw PipelineError(fmt::format("a tensor cannot have the dims [{}]", fmt::join(dims, ", ")));
  i64 count = 1;
  for (const i64 dim : dims) {
    count *= std::max<i64>(dim, 1);
    if (count > most_elements)
      throw PipelineError(
          fmt::format("a tensor of [{}] is past the limit of {} elements", fmt::join(dims, ", "), most_elements),
          limit_hint(Limit::tensor_elements));
  }
  return std::ranges::count(dims, 0) != 0 ? 0 : count;
}

Dims dims_of(const Shape& shape) {
  Dims dims(shape.rank());
  std::ranges::transform(shape.dims(), dims.begin(), &Dim::size);
  return dims;
}

Shape shape_of(std::span<const i64> dims) { return Shape(std::vector<Dim>(dims.begin(), dims.end())); }

Tensor uninitialized_tensor(const DType& dtype, Dims dims) {
  if (dtype == DType::text) return {dtype, std::move(dims)};
  const auto memory = std::make_shared<Buffer<char>>(count_of(dims) * dtype.size() + 1);
  return Tensor::wrap(dtype, std::move(dims), {memory, memory->data()});
}

u64 word_at(const Tensor& tensor, std::size_t index) {
  u64 word = 0;
  load_words(tensor.dtype(), static_cast<const char*>(tensor.data()) + index * tensor.dtype().size(), 1, 1, &word);
  return word;
}

void copy_elements(const Tensor& to, std::size_t to_first, const Tensor& from, std::size_t from_first,
                   std::size_t count) {
  if (to.dtype() == DType::text)
    return void(std::ranges::copy(from.texts().subspan(from_first, count), to.texts().subspan(to_first).begin()));
  const std::size_t size = to.dtype().size();
  std::copy_n(static_cast<const char*>(from.data()) + from_first * size, count * size,
              static_cast<char*>(to.data()) + to_first * size);
}

u64 convert_word(const DType& from, const DType& to, u64 word) {
  if (from.is_float()) {
    const f64 value = float_of_word(from, word);
    if (to.is_float()) return word_of_float(to, value);
    if (to == DType::boolean) return value != 0 ? 1 : 0;
    return static_cast<u64>(to == DType::u64 ? gx_float_to_unsigned(value) : gx_float_to_signed(value));
  }
  if (!to.is_float()) return to == DType::boolean ? u64{word != 0} : word;
  return word_of_float(to, from == DType::u64 ? static_cast<f64>(word) : static_cast<f64>(static_cast<i64>(word)));
}

bool holds_all_values_of(const DType& wide, const DType& narrow) {
  if (wide == narrow) return true;
  if (!wide.is_integer() && !wide.is_float()) return false;
  if (narrow == DType::boolean) return true;
  if (narrow.is_float()) return wide.is_float() && wide.size() > narrow.size();
  return narrow.is_integer() && wide.size() > narrow.size() && !(wide.is_unsigned() && narrow.is_signed());
}

Tensor::Tensor() : dims_{0} {}

Tensor::Tensor(const DType& dtype, Dims dims) : dtype_(dtype), dims_(std::move(dims)), size_(count_of(dims_)) {
  if (dtype == DType::text) {
    const auto texts = std::make_shared<std::vector<std::string>>(size_);
    elements_ = {texts, texts->data()};
    return;
  }
  elements_ = uninitialized_tensor(dtype, dims_).elements_;
  std::fill_n(static_cast<char*>(data()), byte_size(), 0);
}

Tensor Tensor::wrap(const DType& dtype, Dims dims, std::shared_ptr<void> elements) {
  require_plain(dtype);
  if (reinterpret_cast<std::uintptr_t>(elements.get()) % dtype.size() != 0)
    throw PipelineError(fmt::format("memory for {} must be aligned to {} bytes", dtype.name(), dtype.size()));
  Tensor tensor;
  tensor.dtype_ = dtype;
  tensor.size_ = count_of(dims);
  tensor.dims_ = std::move(dims);
  tensor.elements_ = std::move(elements);
  return tensor;
}

Shape Tensor::shape() const { return shape_of(dims_); }

std::span<std::string> Tensor::texts() const {
  require_dtype(DType::text);
  return {static_cast<std::string*>(data()), size_};
}

Tensor Tensor::reshaped(Dims dims) const {
  Tensor other = *this;
  other.size_ = count_of(dims);
  other.dims_ = std::move(dims);
  other.require_size(size_);
  return other;
}

Tensor Tensor::rows(std::int64_t first, std::int64_t count) const {
  if (dims_.empty() || first < 0 || count < 0 || first > dims_[0] || count > dims_[0] - first)
    throw PipelineError(fmt::format("a tensor of {} has no {} rows from {}", shape().to_string(), count, first));
  const i64 width = count_of(std::span(dims_).subspan(1));
  Tensor part = *this;
  part.dims_[0] = count;
  part.size_ = count * width;
  const std::size_t element = dtype_ == DType::text ? sizeof(std::string) : dtype_.size();
  part.elements_ = {elements_, static_cast<char*>(data()) + first * width * element};
  return part;
}

Tensor Tensor::to(const DType& dtype) const {
  if (dtype == dtype_) return *this;
  if (dtype == DType::text || dtype_ == DType::text)
    throw PipelineError(fmt::format("a tensor of {} cannot become {}", dtype_.name(), dtype.name()));
  Tensor converted = uninitialized_tensor(dtype, dims_);
  std::array<u64, 512> words;
  for (std::size_t first = 0; first < size_; first += words.size()) {
    const std::size_t count = std::min(words.size(), size_ - first);
    load_words(dtype_, static_cast<const char*>(data()) + first * dtype_.size(), 1, count, words.data());
    for (std::size_t i = 0; i < count; ++i) words[i] = convert_word(dtype_, dtype, words[i]);
    store_words(dtype, static_cast<char*>(converted.data()) + first * dtype.size(), 1, count, words.data());
  }
  return converted;
}

void Tensor::require_dtype(DType::Id wanted) const {
  if (dtype_ != wanted)
    throw PipelineError(fmt::format("the tensor holds {}, not {}", dtype_.name(), DType(wanted).name()),
                        "convert it with `to`");
}

void Tensor::require_size(std::size_t given) const {
  if (given != size_)
    throw PipelineError(fmt::format("a tensor of {} holds {} values, not {}", shape().to_string(), size_, given));
}

}  // namespace graphynx
