#pragma once

#include "backends/gpu/tensors/libraries.hpp"
#include "base/shared_library.hpp"

// cuBLASLt and cuDNN, loaded at run time. The numbers in their calls are those of the makers' headers.
namespace graphynx::cuda {

const gpu::Libraries& libraries();

// For a library that needs CUDA's by name. pip puts them where the loader does not look, but it reuses what is loaded.
void preload_toolkit();

class Library {
 public:
  Library(const char* name, const std::vector<std::string>& candidates);

  explicit operator bool() const { return library_.has_value(); }

  // Each argument must have the size of the parameter that it is for.
  template <class... Arguments>
  int try_call(const char* function, Arguments... arguments) const {
    int (*found)(Arguments...) = nullptr;
    library_->bind(found, function);
    return found(arguments...);
  }
  template <class... Arguments>
  void call(const char* function, Arguments... arguments) const {
    if (const int status = try_call(function, arguments...); status != 0) fail(function, status);
  }
  // `create` gives the handle through its first parameter.
  template <class... Arguments>
  std::shared_ptr<void> make(const char* create, const char* destroy, Arguments... arguments) const {
    void* handle = nullptr;
    call(create, &handle, arguments...);
    return {handle, [this, destroy](void* made) { try_call(destroy, made); }};
  }

 private:
  [[noreturn]] void fail(const char* function, int status) const;

  const char* name_;
  std::optional<SharedLibrary> library_;
};

// What a library's call is given.
struct LibraryContext {
  std::shared_ptr<void> handle;
  void* stream;
  const DType& storage;
  std::span<const gpu::Memory* const> buffers;
  // Gives device memory of at least that size.
  std::function<u64(std::size_t bytes)> scratch;

  u64 address_of(const Access& access) const { return buffers[access.buffer]->address(); }
};

const Library& cublas();
const Library& cudnn();
std::function<void()> prepare_product(const Product& product, const LibraryContext& context);
std::function<void()> prepare_convolution(const SlidingTask& task, const LibraryContext& context);

}  // namespace graphynx::cuda
