#pragma once

#include <map>

#include "expr/lowering.hpp"
#include "operators/aggregate/group_layout.hpp"
#include "operators/join/lookup_table.hpp"
#include "plan/stage.hpp"

namespace graphynx {

struct Forest;

struct FaultSite {
  NodeId step;
  std::string column;
  Fault fault;

  BadRow bad_row(u64 origin, std::span<const Scalar> shown) const;
};

// bias + (one row of each lookup) + inputs x weights, summed in that order with fused multiply-adds.
struct Layer {
  u32 inputs = 0;
  u32 outputs = 0;
  // [inputs, outputs]
  std::vector<f32> weights = {};
  std::vector<f32> bias = {};
  // What is left of a one-hot times a matrix: [1 + categories, outputs], with zeros in row 0.
  std::vector<std::vector<f32>> lookups = {};
  bool has_relu = false;
};

// A stage as machine code, with the data that the code refers to. Our back ends all start from this.
struct Program {
  const Stage* stage = nullptr;
  std::vector<Instruction> code;
  std::vector<FaultSite> faults;
  std::vector<LookupTable> tables;
  std::vector<Layer> layers;
  std::vector<std::vector<f32>> weights;
  std::vector<std::shared_ptr<const Forest>> forests;
  // By output.
  std::map<std::size_t, GroupLayout> groups;
  // Output columns that are an input unchanged, with that input. `emit` leaves them out, and takes the row's number
  // last.
  std::map<ColumnId, std::size_t> passed_inputs;

  bool repeats_rows() const { return std::ranges::count(code, Code::expand, &Instruction::code) != 0; }
};

// The CPU loads an input column only where it is first used, and so only for the rows that are left by then.
enum class Processor : u8 { cpu, gpu };

// Builds the joins' tables too.
Program lower_stage(const Stage& stage, const StageSetup& setup, Processor processor = Processor::gpu);

}  // namespace graphynx
