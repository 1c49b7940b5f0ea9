#pragma once

#include "operators/by_key/workspace.hpp"

namespace graphynx {

// Picks values by their places in sorted order, out of more than fit in memory. It reads them a few times over, and
// ignores nulls.
class ValueBand {
 public:
  // `values` has one column, which is not text. The arguments outlive this.
  ValueBand(const RowSequence& values, std::span<const RowRange> ranges, const Workspace& workspace);

  u64 count() const { return count_; }
  // The values from place `first` up to `end`. There is at least one.
  Vector sorted(u64 first, u64 end) const;

 private:
  // Gives `visit` the ranks of some values at a time.
  void read(const std::function<void(std::span<const u64>)>& visit) const;

  const RowSequence& values_;
  std::span<const RowRange> ranges_;
  const Workspace& workspace_;
  u64 count_ = 0;
  u64 least_ = ~u64{0};
  u64 greatest_ = 0;
};

}  // namespace graphynx
