#include "graph/aggregate_catalog.hpp"

#include <algorithm>

namespace graphynx {

void GroupValues::narrow_floats(const DType& type, std::size_t count) {
  if (!type.is_float() || type == DType::f64) return;
  for (u64& word : std::span(words, count)) word = word_of_float(type, gx_bits_f64(word));
}

std::span<const AggregateFunction> aggregate_functions() {
  static const std::vector<AggregateFunction> all = [] {
    std::vector<AggregateFunction> functions;
    for (const auto part : {total_functions(), pick_functions(), moment_functions(), quantile_functions()})
      functions.insert(functions.end(), part.begin(), part.end());
    return functions;
  }();
  return all;
}

const AggregateFunction* find_aggregate(std::string_view name) {
  const std::span<const AggregateFunction> all = aggregate_functions();
  const auto found = std::ranges::find(all, name, &AggregateFunction::name);
  return found == all.end() ? nullptr : &*found;
}

const Folding& folding_of(Reduction reduction) {
  // Only `distinct` asks for the position, which is a part of the state of `last`.
  const Reduction listed = reduction == Reduction::last_position ? Reduction::last : reduction;
  return std::ranges::find(aggregate_functions(), listed, &AggregateFunction::reduction)->folding;
}

}  // namespace graphynx
