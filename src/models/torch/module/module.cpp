#include "module.hpp"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/InferenceMode.h>
#include <c10/core/StreamGuard.h>
#include <torch/csrc/inductor/aoti_package/model_package_loader.h>
#include <torch/csrc/jit/runtime/graph_executor.h>
#include <torch/csrc/jit/serialization/import.h>
#include <torch/jit.h>

#include <mutex>
#include <optional>
#include <thread>

#ifdef GRAPHYNX_TORCH_CUDA
#include <c10/cuda/CUDAStream.h>
#endif

namespace graphynx::torch {
namespace {

namespace jit = ::torch::jit;

// By `DType::Id`.
constexpr at::ScalarType types[] = {at::kBool,     at::kByte,  at::kUInt16, at::kUInt32, at::kUInt64,
                                    at::kChar,     at::kShort, at::kInt,    at::kLong,   at::kHalf,
                                    at::kBFloat16, at::kFloat, at::kDouble};

struct Model {
  at::Device device;
  std::function<c10::IValue(std::vector<at::Tensor> inputs, void* stream)> forward;
};

at::Device device_of(int cuda_index) {
  return cuda_index < 0 ? at::Device(at::kCPU) : at::Device(at::kCUDA, static_cast<at::DeviceIndex>(cuda_index));
}

// libtorch rounds convolutions to TF32 by default. Its switch for that is the whole process's, so the first of our
// calls turns it off, and the last puts it back.
class ExactConvolutions {
 public:
  ExactConvolutions() {
    const std::scoped_lock lock(mutex);
    if (calls++ != 0) return;
    try {
      was_allowed = at::globalContext().allowTF32CuDNN();
    } catch (const c10::Error&) {
      // The program has set it apart for convolutions and for recurrent layers, so it is on for one of them.
      was_allowed = true;
    }
    if (was_allowed) at::globalContext().setAllowTF32CuDNN(false);
  }
  ExactConvolutions(const ExactConvolutions&) = delete;
  ExactConvolutions& operator=(const ExactConvolutions&) = delete;
  ~ExactConvolutions() {
    const std::scoped_lock lock(mutex);
    if (--calls == 0 && was_allowed) at::globalContext().setAllowTF32CuDNN(true);
  }

 private:
  static inline std::mutex mutex;
  static inline int calls = 0;
  static inline bool was_allowed = false;
  at::NoTF32Guard in_products_;
};

at::Tensor view_of(const PlainTensor& plain, const at::Device& device) {
  return at::from_blob(plain.data, {plain.dims, plain.rank}, at::dtype(types[plain.dtype]).device(device));
}

template <class Work>
void* guarded(const Listener& listener, const Work& work) {
  try {
    return work();
  } catch (const c10::Error& error) {
    listener.fail(listener.self, error.what_without_backtrace(),
                  dynamic_cast<const c10::IndexError*>(&error) != nullptr);
  } catch (const std::exception& error) {
    const std::string_view text = error.what();
    listener.fail(listener.self, error.what(),
                  text.find("index out of range") != text.npos || text.find("out of bounds") != text.npos);
  }
  return nullptr;
}

void give_name(const Listener& listener, const std::string& name) {
  listener.take(listener.self, {name.c_str(), 0, 0, nullptr, nullptr});
}

// One tensor is `output`, those of a tuple are `output_0`, `output_1`, ... and those of a dict have its keys.
void give(const Listener& listener, const c10::IValue& value, const std::string& name) {
  if (value.isGenericDict()) {
    for (const auto& entry : value.toGenericDict()) give(listener, entry.value(), entry.key().toStringRef());
  } else if (value.isTuple() || value.isList()) {
    const std::vector<c10::IValue> parts =
        value.isTuple() ? value.toTupleRef().elements().vec() : value.toListRef().vec();
    for (std::size_t i = 0; i < parts.size(); ++i) give(listener, parts[i], name + "_" + std::to_string(i));
  } else if (!value.isNone()) {
    const at::Tensor tensor = value.toTensor().cpu().contiguous();
    const auto* type = std::find(std::begin(types), std::end(types), tensor.scalar_type());
    TORCH_CHECK(type != std::end(types), "the output ", name, " is ", tensor.scalar_type(), ", which is not supported");
    listener.take(listener.self, {name.c_str(), static_cast<int>(type - types), tensor.sizes().size(),
                                  tensor.sizes().data(), tensor.data_ptr()});
  }
}

void* load_script(const char* path, int cuda_index, const Listener& listener) {
  return guarded(listener, [&] {
    const auto script = std::make_shared<jit::Module>(jit::load(path, device_of(cuda_index)));
    script->eval();
    const std::vector<c10::Argument>& arguments = script->get_method("forward").function().getSchema().arguments();
    for (std::size_t i = 1; i < arguments.size() && !arguments[i].default_value(); ++i)
      give_name(listener, arguments[i].name());
    return new Model{device_of(cuda_index), [script](std::vector<at::Tensor> inputs, void*) {
                       return script->forward({inputs.begin(), inputs.end()});
                     }};
  });
}

void* load_package(const char* path, int cuda_index, const Listener& listener) {
  return guarded(listener, [&] {
    // Compiled code otherwise trusts the types and sizes that it is given.
    setenv("AOTI_RUNTIME_CHECK_INPUTS", "1", 0);
    const auto package = std::make_shared<::torch::inductor::AOTIModelPackageLoader>(
        path, "model", false, std::max(std::thread::hardware_concurrency(), 1U), cuda_index);
    const std::string kind = package->get_metadata()["AOTI_DEVICE_KEY"];
    give_name(listener, kind);
    return new Model{device_of(kind == "cuda" ? std::max(cuda_index, 0) : -1),
                     [package](const std::vector<at::Tensor>& inputs, void* stream) {
                       const std::vector<at::Tensor> outputs = package->run(inputs, stream);
                       return outputs.size() == 1 ? c10::IValue(outputs[0]) : c10::IValue(outputs);
                     }};
  });
}

void* compile(const char* source, const PlainTensor* constants, std::size_t count, int cuda_index,
              const Listener& listener) {
  return guarded(listener, [&] {
    const std::shared_ptr<jit::CompilationUnit> unit = jit::compile(source);
    jit::Stack first;
    for (std::size_t i = 0; i < count; ++i)
      first.emplace_back(
          view_of(constants[i], at::kCPU).to(device_of(cuda_index), types[constants[i].dtype], false, true));
    return new Model{device_of(cuda_index), [unit, first](std::vector<at::Tensor> inputs, void*) {
                       jit::Stack all = first;
                       all.insert(all.end(), inputs.begin(), inputs.end());
                       return unit->get_function("forward")(std::move(all));
                     }};
  });
}

void run(void* loaded, const PlainTensor* given, std::size_t count, const Placement& placement,
         const Listener& listener) {
  guarded(listener, [&] {
    const Model& model = *static_cast<Model*>(loaded);
    const c10::InferenceMode inference;
    // Its profiling would compile on the second call, and change the last bits.
    const jit::GraphOptimizerEnabledGuard as_written(false);
    std::optional<ExactConvolutions> exact;
    if (model.device.is_cuda()) exact.emplace();
    at::internal::lazy_init_num_threads();
    if (at::get_num_threads() != static_cast<int>(placement.threads))
      at::set_num_threads(static_cast<int>(placement.threads));
    // All its work, and the copies of its outputs, go behind our upload on our stream.
    c10::OptionalStreamGuard stream;
#ifdef GRAPHYNX_TORCH_CUDA
    if (placement.stream != nullptr)
      stream.reset_stream(
          c10::cuda::getStreamFromExternal(static_cast<cudaStream_t>(placement.stream), model.device.index()));
#endif
    std::vector<at::Tensor> inputs;
    inputs.reserve(count);
    // A model may write to its inputs, and those on the host are the caller's.
    for (std::size_t i = 0; i < count; ++i)
      inputs.push_back(placement.stream != nullptr
                           ? view_of(given[i], model.device)
                           : view_of(given[i], at::kCPU).to(model.device, types[given[i].dtype], false, true));
    give(listener, model.forward(std::move(inputs), placement.stream), "output");
    return nullptr;
  });
}

bool has_cuda() {
#ifdef GRAPHYNX_TORCH_CUDA
  return at::hasCUDA();
#else
  return false;
#endif
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const Module* graphynx_torch_module() {
  static constexpr Module module{module_version, has_cuda, load_script, load_package, compile, run, [](void* model) {
                                   delete static_cast<Model*>(model);
                                 }};
  return &module;
}

}  // namespace graphynx::torch
