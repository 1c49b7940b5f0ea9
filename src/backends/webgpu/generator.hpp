#pragma once

#include <graphynx/gpu/framework.hpp>

#include "backends/gpu/stage_data.hpp"

namespace graphynx::webgpu {

inline constexpr u32 workgroup_size = 64;

// A stage as one kernel, a thread to a row. Rows keep their place. For each branch a lane says at which instruction the
// row left it, or 0 if it never came in, and from that the host has the counts, the faults and the rows of each output.
struct Generated {
  static constexpr u32 stayed = ~u32{0};

  // Where the host finds a value. What it has already does not cross the bus.
  struct Source {
    enum class Place : u8 { lanes, input_values, input_valid, constant };
    Place place;
    Kind kind;
    // The first lane, the input column or the constant.
    u64 index;
    u32 element = 0;
  };
  // A count, check, emit or aggregate.
  struct Event {
    Value at;
    u32 branch_lane;
    // The arguments, but for a check's flag and an aggregate's keys.
    std::vector<Source> sources = {};
  };

  std::string source;
  // The input columns whose validity, and whose values, the kernel reads.
  std::vector<bool> reads_valid;
  std::vector<bool> reads_values;
  std::vector<Event> events;
  // The first lanes always come back. The others hold what faults show and what aggregates add.
  u32 returned_lanes = 0;
  u32 lanes = 0;
};

// The words at the start of the input: its rows, then three for each column.
constexpr std::size_t valid_offset(std::size_t column) { return 1 + 3 * column; }
constexpr std::size_t values_offset(std::size_t column) { return 2 + 3 * column; }
constexpr std::size_t text_offset(std::size_t column) { return 3 + 3 * column; }

constexpr u32 lanes_for(Kind kind) { return kind == Kind::flag || kind == Kind::f32 ? 1 : 2; }

Generated generate(const graphynx::Program& program, const Features& features, gpu::StageData& data);

}  // namespace graphynx::webgpu
