#pragma once

#include "operators/sort/sort_words.hpp"

namespace graphynx {

// Cuts the order of the keys into ranges of about equal size, as a sample shows them, and finds the range of any row.
//
// The splitters form a trie over sort words. A node has the words at which a new range starts. A word that is too
// common for one range leads to another node, which goes by the next word. A whole key that is too common gets a range
// to itself, which needs no sorting.
class Splitters {
 public:
  // The sample has a column for each key, in turn. There may be about twice as many ranges as are asked for.
  Splitters(Chunk sample, std::span<const SortKey> keys, std::size_t ranges);

  std::size_t ranges() const { return has_one_key_.size(); }
  bool has_one_key(std::size_t range) const { return has_one_key_[range]; }

  void find_ranges(const Chunk& rows, u16* ranges) const;

 private:
  // A range, or `first_node` plus the number of a node.
  using Target = u32;
  static constexpr Target first_node = 1 << 16;

  struct Node {
    WordPlace place;
    // The bytes from `place` on that all the sample's texts share. The node's word comes after those.
    GxText prefix = {};
    Target for_null = 0;
    // A word has the target whose place is the count of the bounds that are at most that word.
    std::vector<u64> bounds = {};
    std::vector<Target> targets = {};
    // The search starts at a place that the word's high bits look up, and then halves so many times.
    std::vector<u16> starts = {};
    u64 span = 0;
    unsigned shift = 0;
    unsigned halvings = 0;
    // The nodes that its targets name.
    std::vector<u32> children = {};

    void add_bound(u64 word, Target target);
    void index_bounds();
    void search(std::span<const u64> words, Target* found) const;
  };

  void load_words(const Node& node, const Vector& column, RowSet rows, u64* words) const;
  Target add_node(std::span<u32> rows, WordPlace place);
  Target add_equal_rows(Node& node, std::span<u32> rows, WordPlace next);
  Target open_range(bool has_one_key);
  Target last_range() const { return static_cast<Target>(ranges() - 1); }

  // The prefixes point into it.
  Chunk sample_;
  std::span<const SortKey> keys_;
  std::size_t sample_rows_per_range_;
  std::size_t rows_in_last_range_ = 0;
  std::vector<bool> has_one_key_;
  // The root is the last.
  std::vector<Node> nodes_;
};

}  // namespace graphynx
