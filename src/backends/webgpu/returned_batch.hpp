#pragma once

#include "backends/webgpu/packed_batch.hpp"

namespace graphynx::webgpu {

// Reads what a kernel made of a slice.
struct ReturnedBatch {
  const graphynx::Program& program;
  const Slice& slice;
  // What the kernel's text refers to.
  std::span<const u32> input;
  std::span<const u8> tables;
  std::vector<u32> lanes;

  std::span<const u32> lane(std::size_t number) const {
    return std::span(lanes).subspan(number * slice.rows, slice.rows);
  }
  // The rows that reached an event, or that left at it.
  std::vector<u32> rows_at(const Generated::Event& event) const;
  std::vector<u32> rows_leaving(const Generated::Event& event) const;
  u64 rows_counted(const Generated::Event& count) const;

  Table table_of(const Generated::Event& emit) const;
  BadRow bad_row(const Generated::Event& check, u32 row) const;

  void fetch_words(const Generated::Source& source, std::span<const u32> rows, u64* words) const;
  std::string_view text_of(const Generated::Source& source, u32 row) const;
};

}  // namespace graphynx::webgpu
