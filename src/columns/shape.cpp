#include <fmt/format.h>

#include <algorithm>
#include <graphynx/types.hpp>
#include <numeric>
#include <ranges>

#include "base/errors.hpp"
#include "base/strings.hpp"

namespace graphynx {
namespace {

std::int64_t times(std::int64_t a, std::int64_t b, const Shape& shape) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) {
    throw PipelineError(fmt::format("the shape {} has too many elements", shape.to_string()));
  }
  return product;
}

// The axes from the one that varies slowest in memory to the fastest.
std::vector<std::size_t> memory_order(const Shape& shape, Layout layout) {
  if (layout == Layout::any) throw PipelineError("the layout `any` has no strides", "choose a definite layout");
  if ((layout == Layout::nchw || layout == Layout::nhwc) && shape.rank() != 4) {
    throw PipelineError(
        fmt::format("the layout {} needs four dims, but the shape is {}", to_string(layout), shape.to_string()));
  }
  if (layout == Layout::nhwc) return {0, 2, 3, 1};
  std::vector<std::size_t> axes(shape.rank());
  std::iota(axes.begin(), axes.end(), 0);
  if (layout == Layout::column_major) std::ranges::reverse(axes);
  return axes;
}

std::optional<Dim> broadcast(const Dim& a, const Dim& b) {
  if (a == b || b == 1) return a;
  if (a == 1 || a.is_dynamic()) return b;
  if (b.is_dynamic()) return a;
  return std::nullopt;
}

// A count of elements, as the product of a number, symbols and dynamic dims.
struct Factors {
  explicit Factors(const Shape& shape) {
    for (const Dim& dim : shape.dims()) {
      if (dim.is_fixed()) number = times(number, dim.size(), shape);
      if (dim.is_symbolic()) symbols.push_back(dim.symbol_name());
      if (dim.is_dynamic()) ++dynamic;
    }
    std::ranges::sort(symbols);
  }

  bool divides(const Factors& whole) const {
    return number != 0 && whole.number % number == 0 && std::ranges::includes(whole.symbols, symbols);
  }

  std::int64_t number = 1;
  std::vector<std::string> symbols;
  int dynamic = 0;
};

// `whole / part` as one dim, which stays dynamic if it would be a product such as `2 * rows`.
Dim quotient(const Factors& whole, const Factors& part) {
  std::vector<std::string> symbols;
  std::ranges::set_difference(whole.symbols, part.symbols, std::back_inserter(symbols));
  const std::int64_t number = whole.number / part.number;
  if (symbols.empty()) return number;
  return symbols.size() == 1 && number == 1 ? Dim::symbol(symbols.front()) : Dim::dynamic();
}

}  // namespace

Dim::Dim(std::int64_t size) : size_(size) {
  if (size < 0) throw PipelineError(fmt::format("a dim cannot be {}", size), "for an unknown size, use Dim::dynamic()");
}

Dim Dim::dynamic() { return {}; }

Dim Dim::symbol(std::string name) {
  if (name.empty()) throw PipelineError("a symbolic dim needs a name");
  Dim dim;
  dim.symbol_ = std::move(name);
  return dim;
}

Dim Dim::named(std::string label) const {
  Dim dim = *this;
  dim.label_ = std::move(label);
  return dim;
}

std::int64_t Dim::size() const {
  if (!is_fixed()) throw PipelineError(fmt::format("the size of the dim {} is not known until run time", to_string()));
  return size_;
}

std::string Dim::to_string() const {
  const std::string lead = label_.empty() ? "" : label_ + "=";
  if (is_fixed()) return lead + std::to_string(size_);
  return lead + (is_symbolic() ? symbol_ : "?");
}

bool Dim::compatible_with(const Dim& other) const { return is_dynamic() || other.is_dynamic() || *this == other; }

std::string_view to_string(Layout layout) {
  switch (layout) {
    case Layout::row_major: return "row-major";
    case Layout::column_major: return "column-major";
    case Layout::nchw: return "nchw";
    case Layout::nhwc: return "nhwc";
    case Layout::any: return "any";
  }
  broken_invariant("unknown layout");
}

std::optional<std::int64_t> Shape::element_count() const {
  if (!std::ranges::all_of(dims_, &Dim::is_fixed)) return std::nullopt;
  return Factors(*this).number;
}

std::vector<std::optional<std::int64_t>> Shape::strides(Layout layout) const {
  std::vector<std::optional<std::int64_t>> strides(rank());
  std::int64_t stride = 1;
  for (const std::size_t axis : memory_order(*this, layout) | std::views::reverse) {
    strides[axis] = stride;
    if (!dims_[axis].is_fixed()) break;
    stride = times(stride, dims_[axis].size(), *this);
  }
  return strides;
}

Shape Shape::broadcast_with(const Shape& other) const {
  const Shape& shorter = rank() < other.rank() ? *this : other;
  std::vector<Dim> dims = rank() < other.rank() ? other.dims_ : dims_;
  const std::size_t lead = dims.size() - shorter.rank();
  for (std::size_t axis = 0; axis < shorter.rank(); ++axis) {
    const std::optional<Dim> dim = broadcast(dims[lead + axis], shorter[axis]);
    if (!dim) {
      throw PipelineError(fmt::format("the shapes {} and {} do not broadcast", to_string(), other.to_string()),
                          "counting from the last dim, each pair must be equal, or one of the two must be 1");
    }
    dims[lead + axis] = *dim;
  }
  return Shape(std::move(dims));
}

Shape Shape::reshaped(const Shape& target) const {
  const Factors have(*this);
  const Factors want(target);
  const auto refusal = [&](const std::string& why) {
    return PipelineError(fmt::format("cannot reshape {} to {}", to_string(), target.to_string()), why);
  };
  const std::string counts_differ = "both shapes must hold the same number of elements";

  if (want.dynamic > 1) throw refusal("only one dim can be left to be worked out");
  if (have.dynamic > 0) {
    const bool count_is_known = want.dynamic == 0 && want.symbols.empty();
    if (count_is_known && want.number != 0 && !have.divides(want)) throw refusal(counts_differ);
    return target;
  }
  if (want.dynamic == 0) {
    if (have.number != want.number || have.symbols != want.symbols) throw refusal(counts_differ);
    return target;
  }
  if (!want.divides(have)) throw refusal(counts_differ);
  std::vector<Dim> dims = target.dims_;
  Dim& open = *std::ranges::find_if(dims, &Dim::is_dynamic);
  open = quotient(have, want).named(open.label());
  return Shape(std::move(dims));
}

bool Shape::compatible_with(const Shape& other) const {
  return std::ranges::equal(dims_, other.dims_, &Dim::compatible_with);
}

std::string Shape::to_string() const {
  std::vector<std::string> parts(rank());
  std::ranges::transform(dims_, parts.begin(), &Dim::to_string);
  return fmt::format("[{}]", join(parts, ", "));
}

}  // namespace graphynx
