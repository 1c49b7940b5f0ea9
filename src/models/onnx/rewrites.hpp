#pragma once

#include "columns/tensor.hpp"

// Changes to the bytes of a model that goes to ONNX Runtime. Each gives nothing if it has nothing to change.
namespace graphynx::onnx {

// With the values of each ZipMap in place of its maps.
std::optional<std::string> without_zip_maps(std::string_view model);

// A node that looks up indices which depend on the values of the inputs.
struct Lookup {
  // The outputs that show it.
  std::string indices;
  std::string table_shape;
  i64 axis = 0;

  bool is_in_range(const Tensor& given_indices, const Tensor& given_shape) const;
};

// With two more outputs for each lookup in its main graph. Those are added to `lookups`.
std::optional<std::string> with_lookups_shown(std::string_view model, std::vector<Lookup>& lookups);

}  // namespace graphynx::onnx
