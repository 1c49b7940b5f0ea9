#include "backends/cuda/libraries.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <graphynx/error.hpp>

#include "backends/cuda/api.hpp"
#include "backends/cuda/nvrtc_search.hpp"

namespace graphynx::cuda {
namespace {

// cuDNN pads both ends alike. Pooling is bound by memory, so our own loops do as well.
bool takes(const TensorNode& node) {
  if (node.op == TensorOp::matmul) return static_cast<bool>(cublas());
  const auto is_even = [](const Sliding::Axis& axis) { return axis.before == axis.after; };
  return node.op == TensorOp::convolution && std::ranges::all_of(node.sliding.axes, is_even) && cublas() && cudnn();
}

class Queue final : public gpu::LibraryQueue {
 public:
  Queue(gpu::Driver& driver, gpu::Queue& queue) : driver_(driver), queue_(queue) {}
  ~Queue() override {
    queue_.on_device([this] {
      cudnn_.reset();
      cublas_.reset();
    });
  }

  std::function<void()> prepare(const Task& task, const DType& storage,
                                std::span<const gpu::Memory* const> buffers) override {
    std::function<void()> command;
    queue_.on_device([&] { command = command_for(task, storage, buffers); });
    return [this, command] { queue_.on_device(command); };
  }

 private:
  std::function<void()> command_for(const Task& task, const DType& storage,
                                    std::span<const gpu::Memory* const> buffers) {
    LibraryContext context{nullptr, queue_.native_handle(), storage, buffers,
                           [this](std::size_t bytes) { return scratch(bytes); }};
    if (const auto* product = std::get_if<Product>(&task)) {
      if (!cublas_) cublas_ = cublas().make("cublasLtCreate", "cublasLtDestroy");
      context.handle = cublas_;
      return prepare_product(*product, context);
    }
    if (!cudnn_) {
      cudnn_ = cudnn().make("cudnnCreate", "cudnnDestroy");
      cudnn().call("cudnnSetStream", cudnn_.get(), context.stream);
    }
    context.handle = cudnn_;
    return prepare_convolution(std::get<SlidingTask>(task), context);
  }

  u64 scratch(std::size_t bytes) {
    if (!scratch_ || scratch_->size() < bytes) {
      queue_.wait();
      scratch_.reset();
      scratch_ = driver_.allocate(std::max<std::size_t>(bytes, 1 << 20));
    }
    return scratch_->address();
  }

  gpu::Driver& driver_;
  gpu::Queue& queue_;
  std::unique_ptr<gpu::Memory> scratch_;
  std::shared_ptr<void> cublas_;
  std::shared_ptr<void> cudnn_;
};

Library load(const char* name, const std::function<std::string(int major)>& file, const char* variable,
             const std::string& wheel) {
  std::vector<std::string> candidates;
  for (int major = newest_toolkit(); major >= 12; --major)
    std::ranges::copy(toolkit_candidates(file(major), variable, wheel, major), std::back_inserter(candidates));
  return {name, candidates};
}

}  // namespace

Library::Library(const char* name, const std::vector<std::string>& candidates) : name_(name) {
  for (auto next = candidates.begin(); !library_ && next != candidates.end(); ++next)
    library_ = SharedLibrary::open(*next);
}

void Library::fail(const char* function, int status) const {
  throw DeviceError(fmt::format("{} failed in {}, with status {}", name_, function, status),
                    "GRAPHYNX_PORTABLE=1 does without it");
}

const Library& cublas() {
  static const auto* const library = new Library(load(
      "cuBLASLt", [](int major) { return "libcublasLt.so." + std::to_string(major); }, "GRAPHYNX_CUBLAS", "cublas"));
  return *library;
}

const Library& cudnn() {
  static const auto* const library =
      new Library(load("cuDNN", [](int) { return "libcudnn.so.9"; }, "GRAPHYNX_CUDNN", "cudnn"));
  return *library;
}

void preload_toolkit() {
  for (int major = newest_toolkit(); major >= 12; --major) {
    const auto preload = [&](const std::string& name, int version, const std::string& wheel, const char* variable) {
      Library("", toolkit_candidates(fmt::format("lib{}.so.{}", name, version), variable, wheel, major));
    };
    preload("cudart", major, "cuda_runtime", nullptr);
    preload("cublasLt", major, "cublas", "GRAPHYNX_CUBLAS");
    preload("cublas", major, "cublas", "GRAPHYNX_CUBLAS");
    preload("nvrtc", major, "cuda_nvrtc", "GRAPHYNX_NVRTC");
    preload("curand", 10, "curand", nullptr);
    preload("cufft", major - 1, "cufft", nullptr);
  }
  cudnn();
}

const gpu::Libraries& libraries() {
  static constexpr gpu::Libraries all{takes,
                                      [](gpu::Driver& driver, gpu::Queue& queue) -> std::unique_ptr<gpu::LibraryQueue> {
                                        return std::make_unique<Queue>(driver, queue);
                                      }};
  return all;
}

}  // namespace graphynx::cuda
