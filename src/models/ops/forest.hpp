#pragma once

#include "columns/tensor.hpp"

namespace graphynx {

// A tree as an importer gives it. Each library's rules for thresholds, categories and zeros come down to these.
struct Tree {
  struct Node {
    // Only a leaf has them: one for each output of the tree.
    std::vector<f64> values = {};
    u32 feature = 0;
    // A value goes left if it is at most this. NaN sends none.
    f64 threshold = 0;
    // If set, a value goes left if it is within one of these closed ranges, and the threshold is unused.
    std::optional<std::vector<std::pair<f64, f64>>> ranges = {};
    bool missing_goes_left = false;
    u32 left = 0;
    u32 right = 0;
  };

  // The root is first.
  std::vector<Node> nodes;
  u32 first_output = 0;
};

// The threshold that sends left what is less than `limit`.
f64 threshold_below(f64 limit);

// Trees in the form that every device walks.
//
// A row's features first become bins: 1 + the count of that feature's edges below the value. Each has two columns,
// in which a missing value is 0 and the largest bin, so that no split has to ask whether a value is missing. A column
// holds `bin << column_bits`, and a split is the word `threshold << column_bits | column`: a row goes right if its
// column is above that word.
//
// The top of a tree is a perfect one, with split `i` above `2i` and `2i + 1`, which takes no branch and no pointer. If
// that is the whole tree, its ends are the leaves. Otherwise each end has a reference: to a leaf, or with `is_node` to
// the words {split, left, right, set}. A set is 0, or leads to {first bin, bins, outside, missing, bits...}, where a 1
// means right.
struct Forest {
  static constexpr u32 is_node = u32{1} << 31;
  // `words` starts with these for each tree. `exits` is 0 if the top is all of it.
  struct Record {
    u32 depth;
    u32 splits;
    u32 exits;
    u32 leaves;
    u32 first_output;
    u32 width;
  };

  // `base` is where each sum starts, and `type` is f32 or f64. Throws PipelineError unless they are trees.
  Forest(const std::vector<Tree>& trees, std::span<const f64> base, const DType& type);

  i64 least_features() const { return features.empty() ? 0 : i64{features.back()} + 1; }
  u32 largest_column_value() const { return ~is_node >> column_bits << column_bits; }

  u32 tree_count;
  u32 outputs;
  u32 column_bits = 0;
  // Those that any tree uses, in order.
  std::vector<u32> features;
  // Ranks of f64. Those of `features[i]` are from `edge_starts[i]` to the next start.
  std::vector<u64> edges;
  std::vector<u32> edge_starts;
  std::vector<u32> words;
  // It starts with the base.
  Tensor leaves;
  // That a row passes, roughly.
  u64 splits_per_row = 0;
};

}  // namespace graphynx
