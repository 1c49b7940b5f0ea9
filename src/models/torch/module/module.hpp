#pragma once

#include <cstddef>
#include <cstdint>

// Between graphynx and its module for libtorch. Only plain data crosses, since the module is built for one libtorch,
// and perhaps by another compiler.
namespace graphynx::torch {

inline constexpr std::uint32_t module_version = 1;

// Row-major.
struct PlainTensor {
  const char* name;
  // As `DType::Id` numbers them.
  int dtype;
  std::size_t rank;
  const std::int64_t* dims;
  void* data;
};

// A call that fails says so here, and returns null if it returns anything.
struct Listener {
  void* self;
  void (*fail)(void* self, const char* message, bool is_fault_of_data);
  void (*take)(void* self, const PlainTensor& tensor);
};

struct Placement {
  // If set, the inputs are on the model's device once this stream's earlier work is done.
  void* stream;
  unsigned threads;
};

struct Module {
  std::uint32_t version;
  bool (*has_cuda)();
  // An index of -1 is the CPU. Both list the model's inputs, with their names alone. A package is for the device that
  // it was compiled for: it gives that kind's name in their place.
  void* (*load_script)(const char* path, int cuda_index, const Listener& listener);
  void* (*load_package)(const char* path, int cuda_index, const Listener& listener);
  // The source defines `forward`, whose first arguments are the constants.
  void* (*compile)(const char* source, const PlainTensor* constants, std::size_t count, int cuda_index,
                   const Listener& listener);
  // It gives each output, on the host.
  void (*run)(void* model, const PlainTensor* inputs, std::size_t count, const Placement& placement,
              const Listener& listener);
  void (*release)(void* model);
};

}  // namespace graphynx::torch
