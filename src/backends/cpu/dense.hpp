#pragma once

#include "backends/cpu/block.hpp"
#include "plan/program.hpp"

namespace graphynx::cpu {

// A layer with its weights in the order in which the kernel reads them. Rows go across the vector lanes and weights
// are broadcast, which wastes no lane however narrow the layer is.
struct PackedLayer {
  static constexpr std::size_t largest_group = 8;
  // A lookup's values for one output are padded to a multiple of this.
  static constexpr std::size_t lookup_padding = 16;

  struct Lookup {
    std::size_t categories;
    std::size_t stride;
    // [outputs, stride]; category 1 comes first.
    std::vector<f32> values;
  };

  // Weight decay leaves subnormal weights, and many CPUs take a hundred times as long over those. They are set apart
  // and scaled up, and their input is scaled down by as much, which leaves the product as it was.
  static constexpr f32 tiny_scale = 0x1p24F;
  struct TinyWeights {
    std::size_t input;
    std::array<f32, largest_group> scaled;
  };

  explicit PackedLayer(const Layer& layer);

  std::size_t inputs;
  std::size_t outputs;
  // The outputs that are computed together.
  std::size_t group;
  bool has_relu;
  std::vector<f32> bias;
  // [groups, inputs, group]
  std::vector<f32> weights;
  // By group.
  std::vector<std::vector<TinyWeights>> tiny_weights;
  std::vector<Lookup> lookups;
};

// `inputs` has an array for each input, and `categories` one for each lookup, from 0 and negative for none.
void run_layer(const PackedLayer& layer, const f32* const* inputs, const i32* const* categories, f32* outputs,
               std::size_t rows);

}  // namespace graphynx::cpu
