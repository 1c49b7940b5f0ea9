#pragma once

#include <set>

#include "backends/gpu/stage_data.hpp"

namespace graphynx::gpu {

// Spells the instructions that compute a value. In a kernel `P` is the parameter words and `in` is the thread's row
// of the input slab.
class ValueWriter {
 public:
  ValueWriter(const Program& program, StageData& data);

  // Statements that declare and compute the value; none for a constant, which is read where it is used.
  std::string define(Value value);
  // Statements that declare it and take it from the slab, from `column` on.
  std::string load(Value value, std::size_t column) const;
  // An expression for the value, or for one element of a vector.
  std::string use(Value value, std::string_view element = "0") const;
  // The same as a slab's word.
  std::string as_word(Value value, std::string_view element = "0") const;

  // The definitions of the primitives that were used.
  std::string primitive_functions() const;

 private:
  std::string declare(Value value, std::string_view expression) const;
  std::string for_elements(Value value, std::string_view statement) const;
  std::string call(u32 primitive, const std::vector<std::string>& arguments);
  std::string primitive(Value value);
  std::string probe(Value value) const;
  std::string field(Value value) const;
  std::string fill(std::string_view array, std::span<const Value> parts) const;
  std::string dense(Value value);

  const Program& program_;
  const std::vector<Instruction>& code_;
  StageData& data_;
  // The first parameter of each constant, and of each lookup table.
  std::map<Value, std::size_t> constants_;
  std::vector<std::size_t> lookups_;
  std::vector<std::size_t> input_columns_;
  std::set<u32> primitives_;
};

}  // namespace graphynx::gpu
