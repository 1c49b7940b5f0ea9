#pragma once

#include <deque>
#include <graphynx/batches.hpp>

#include "jobs/resident.hpp"

namespace graphynx {

// Shards, shuffles and cuts rows. What it gives does not depend on the sizes of the parts that it is given.
class Batcher {
 public:
  Batcher(const BatchOptions& options, std::function<void(Table)> give) : options_(options), give_(std::move(give)) {}

  void add(Table rows);
  void finish();

 private:
  class RowQueue {
   public:
    void push(Table rows);
    Table pop(std::size_t rows);
    std::size_t size() const { return rows_; }

   private:
    std::deque<resident::Stretch> parts_;
    std::size_t rows_ = 0;
  };

  void shuffle(std::size_t new_rows, std::size_t kept);
  void give_batches();

  BatchOptions options_;
  std::function<void(Table)> give_;
  // Of all shards.
  u64 seen_ = 0;
  u64 given_ = 0;
  u64 draws_ = 0;
  RowQueue unmixed_;
  // What the last shuffle kept back, to mix with the next rows.
  RowQueue buffer_;
  RowQueue ready_;
};

}  // namespace graphynx
