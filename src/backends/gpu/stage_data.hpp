#pragma once

#include <span>
#include <vector>

#include "backends/gpu/library/layout.h"
#include "plan/program.hpp"

namespace graphynx::gpu {

// The `tables` buffer of a stage, as it is built on the host. See library/base.h.
class StageData {
 public:
  explicit StageData(const Program& program);

  // Returns the offset of the copy, which is aligned for vector loads.
  template <class Vector>
  u64 add(const Vector& values) {
    return add_bytes(values.data(), values.size() * sizeof *values.data());
  }
  u64 add_text(std::string_view text) {
    return gx_text_ref(add_bytes(text.data(), text.size()), static_cast<u32>(text.size()));
  }
  // Returns the index of the first.
  std::size_t add_parameters(std::initializer_list<u64> words);

  // Descriptions, as library/layout.h has them.
  std::size_t add_lookup(const LookupTable& table);
  // As library/forest.h has it.
  std::size_t add_forest(const Forest& forest);
  // One for each file.
  std::vector<u64> add_read(const Read& read);
  u64 add_groups(const GroupLayout& layout);
  void add_case_table();

  const LargeVector<u8>& finish();
  const LargeVector<u8>& bytes() const { return bytes_; }

 private:
  u64 add_file(const Read& read, const SourceFile& file, u64 powers_at);

  u64 add_bytes(const void* data, std::size_t size);
  void set_parameter(std::size_t index, u64 word);

  LargeVector<u8> bytes_;
  std::size_t parameter_count_ = GX_FIXED_PARAMETERS;
  std::size_t parameter_room_;
};

}  // namespace graphynx::gpu
