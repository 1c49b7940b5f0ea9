#include "backends/cpu/dense.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/dense.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace graphynx::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<f32, PackedLayer::lookup_padding>;
using Integers = hn::RebindToSigned<Floats>;
constexpr std::size_t lanes = hn::MaxLanes(Floats());
// As many sums as leave registers for the operands: 24 of AVX-512's 32, and 12 of 16 elsewhere.
constexpr std::size_t most_vectors = 3;
constexpr std::size_t group = lanes == 16 ? 8 : 4;
static_assert(group <= PackedLayer::largest_group);

// The sums of one tile of rows and a few outputs, which stay in registers.
template <std::size_t outputs, std::size_t vectors>
struct Tile {
  hn::Vec<Floats> sums[outputs][vectors];

  template <class Step>
  HWY_INLINE void each(const Step& step) {
#pragma GCC unroll 8
    for (std::size_t output = 0; output < outputs; ++output) {
#pragma GCC unroll 4
      for (std::size_t vector = 0; vector < vectors; ++vector) step(sums[output][vector], output, vector);
    }
  }

  // A few categories are looked up by permuting a register, which is far cheaper than a gather.
  HWY_INLINE void add_lookup(const PackedLayer::Lookup& lookup, std::size_t first_output, const i32* categories) {
    const Floats d;
    const Integers di;
    const f32* table = lookup.values.data() + first_output * lookup.stride;
    if (lookup.categories > 4 * lanes) {
      each([&](auto& sum, std::size_t output, std::size_t vector) HWY_ATTR {
        const auto category = hn::LoadU(di, categories + vector * lanes);
        const auto is_known = hn::RebindMask(d, hn::Ge(category, hn::Zero(di)));
        sum = hn::Add(sum,
                      hn::MaskedGatherIndex(is_known, d, table + output * lookup.stride, hn::ZeroIfNegative(category)));
      });
      return;
    }
    for (std::size_t first = 0; first < lookup.categories; first += lanes) {
      each([&](auto& sum, std::size_t output, std::size_t vector) HWY_ATTR {
        const auto category = hn::LoadU(di, categories + vector * lanes);
        const auto lane = hn::And(category, hn::Set(di, lanes - 1));
        const auto is_here = hn::RebindMask(d, hn::Eq(hn::Xor(category, lane), hn::Set(di, static_cast<i32>(first))));
        const auto values =
            hn::TableLookupLanes(hn::LoadU(d, table + output * lookup.stride + first), hn::IndicesFromVec(d, lane));
        sum = hn::Add(sum, hn::IfThenElseZero(is_here, values));
      });
    }
  }
};

template <std::size_t outputs, std::size_t vectors>
HWY_INLINE void run_tile(const PackedLayer& layer, const f32* const* inputs, const i32* const* categories, f32* results,
                         std::size_t row, std::size_t first_output) {
  const Floats d;
  Tile<outputs, vectors> tile;
  tile.each([&](auto& sum, std::size_t output, std::size_t)
                HWY_ATTR { sum = hn::Set(d, layer.bias[first_output + output]); });
  for (std::size_t i = 0; i < layer.lookups.size(); ++i)
    tile.add_lookup(layer.lookups[i], first_output, categories[i] + row);

  const f32* weights = layer.weights.data() + first_output / group * layer.inputs * group + first_output % group;
  for (std::size_t input = 0; input < layer.inputs; ++input, weights += group) {
    const f32* values = inputs[input] + row;
    tile.each([&](auto& sum, std::size_t output, std::size_t vector) HWY_ATTR {
      sum = hn::MulAdd(hn::LoadU(d, values + vector * lanes), hn::Set(d, weights[output]), sum);
    });
  }
  for (const PackedLayer::TinyWeights& tiny : layer.tiny_weights[first_output / group]) {
    tile.each([&](auto& sum, std::size_t output, std::size_t vector) HWY_ATTR {
      const auto value =
          hn::Mul(hn::LoadU(d, inputs[tiny.input] + row + vector * lanes), hn::Set(d, 1 / PackedLayer::tiny_scale));
      sum = hn::MulAdd(value, hn::Set(d, tiny.scaled[first_output % group + output]), sum);
    });
  }
  if (layer.has_relu) {
    tile.each([&](auto& sum, std::size_t, std::size_t)
                  HWY_ATTR { sum = hn::IfThenZeroElse(hn::Lt(sum, hn::Zero(d)), sum); });
  }
  tile.each([&](auto& sum, std::size_t output, std::size_t vector) HWY_ATTR {
    hn::StoreU(sum, d, results + (first_output + output) * array_rows + row + vector * lanes);
  });
}

template <std::size_t vectors>
void run_rows(const PackedLayer& layer, const f32* const* inputs, const i32* const* categories, f32* outputs,
              std::size_t row) {
  std::size_t output = 0;
  for (; output + group <= layer.outputs; output += group)
    run_tile<group, vectors>(layer, inputs, categories, outputs, row, output);
  for (; output < layer.outputs; ++output) run_tile<1, vectors>(layer, inputs, categories, outputs, row, output);
}

void run_layer(const PackedLayer& layer, const f32* const* inputs, const i32* const* categories, f32* outputs,
               std::size_t rows) {
  std::size_t row = 0;
  for (; row + 2 * lanes < rows; row += most_vectors * lanes)
    run_rows<most_vectors>(layer, inputs, categories, outputs, row);
  if (row + lanes < rows) {
    run_rows<2>(layer, inputs, categories, outputs, row);
  } else if (row < rows) {
    run_rows<1>(layer, inputs, categories, outputs, row);
  }
}

std::size_t group_size() { return group; }

}  // namespace
}  // namespace graphynx::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphynx::cpu {
namespace {
HWY_EXPORT(run_layer);
HWY_EXPORT(group_size);
}  // namespace

PackedLayer::PackedLayer(const Layer& layer)
    : inputs(layer.inputs),
      outputs(layer.outputs),
      group(HWY_DYNAMIC_DISPATCH(group_size)()),
      has_relu(layer.has_relu),
      bias(layer.bias),
      weights(round_up(outputs, group) * inputs),
      tiny_weights(round_up(outputs, group) / group) {
  for (std::size_t input = 0; input < inputs; ++input) {
    for (std::size_t output = 0; output < outputs; ++output) {
      const f32 weight = layer.weights[input * outputs + output];
      if (std::fpclassify(weight) != FP_SUBNORMAL) {
        weights[(output / group * inputs + input) * group + output % group] = weight;
        continue;
      }
      std::vector<TinyWeights>& tiny = tiny_weights[output / group];
      if (tiny.empty() || tiny.back().input != input) tiny.push_back({input, {}});
      tiny.back().scaled.at(output % group) = weight * tiny_scale;
    }
  }
  for (const std::vector<f32>& rows : layer.lookups) {
    const std::size_t categories = rows.size() / outputs - 1;
    const std::size_t stride = round_up(categories, lookup_padding);
    std::vector<f32> values(outputs * stride);
    for (std::size_t i = 0; i < categories * outputs; ++i)
      values[i % outputs * stride + i / outputs] = rows[outputs + i];
    lookups.push_back({categories, stride, std::move(values)});
  }
}

void run_layer(const PackedLayer& layer, const f32* const* inputs, const i32* const* categories, f32* outputs,
               std::size_t rows) {
  HWY_DYNAMIC_DISPATCH(run_layer)(layer, inputs, categories, outputs, rows);
}

}  // namespace graphynx::cpu
#endif
