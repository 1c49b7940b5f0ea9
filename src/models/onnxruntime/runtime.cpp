#include "models/onnxruntime/runtime.hpp"

#include "base/errors.hpp"

#if __has_include(<onnxruntime/core/session/onnxruntime_c_api.h>)

#include <fmt/format.h>
#include <onnxruntime/core/session/onnxruntime_c_api.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "backends/cuda/libraries.hpp"
#include "base/library_search.hpp"
#include "base/strings.hpp"
#include "base/utf8.hpp"
#include "io/file.hpp"
#include "models/onnx/export.hpp"
#include "models/onnx/model.hpp"
#include "models/onnx/rewrites.hpp"
#include "models/ops/index_flag.hpp"

namespace graphynx::onnxruntime {
namespace {

// The oldest that has all we call.
constexpr u32 api_version = 21;

struct Library {
  Library() {
    // Microsoft's builds otherwise report their start, before any call could stop them.
    setenv("ORT_DISABLE_TELEMETRY", "1", 0);  // NOLINT(concurrency-mt-unsafe)
    std::string reason;
    for (const std::string& path :
         library_candidates("libonnxruntime.so.1*", "GRAPHYNX_ONNXRUNTIME", {"onnxruntime/capi"})) {
      const std::optional<SharedLibrary> opened = open_candidate(path, reason);
      const auto base = opened ? opened->find<const OrtApiBase*()>("OrtGetApiBase") : nullptr;
      api = base != nullptr ? base()->GetApi(api_version) : nullptr;
      if (api != nullptr) break;
    }
    if (api == nullptr)
      throw PipelineError(
          reason.empty() ? "ONNX Runtime 1.21 or later is not installed" : "ONNX Runtime cannot be loaded: " + reason,
          "run `pip install onnxruntime`, or set GRAPHYNX_ONNXRUNTIME to its library");
    // Failures reach us as statuses, so its own log would say them twice.
    if (api->CreateEnv(ORT_LOGGING_LEVEL_FATAL, "graphynx", &environment) != nullptr ||
        api->DisableTelemetryEvents(environment) != nullptr)
      throw PipelineError("ONNX Runtime cannot start");
  }

  const OrtApi* api = nullptr;
  OrtEnv* environment = nullptr;
};

const Library& library() {
  static const Library loaded;
  return loaded;
}

const OrtApi& api() { return *library().api; }

template <class Failure = PipelineError>
void check(OrtStatus* status) {
  if (status == nullptr) return;
  const std::unique_ptr<OrtStatus, void (*)(OrtStatus*)> owner(status, api().ReleaseStatus);
  const std::string message = "ONNX Runtime: " + repair_utf8(api().GetErrorMessage(status));
  // A node finds fault with values. What is wrong with a whole input is found before any node runs.
  // A cast of text names only the function that failed, such as stod.
  const auto says = [&](const char* words) { return message.find(words) != std::string::npos; };
  const bool is_about_values =
      says("while running") && (api().GetErrorCode(status) == ORT_INVALID_ARGUMENT || says("Unknown Category") ||
                                says("Out of range value") || says("Message: sto"));
  if (is_about_values) throw DataError(message);
  throw Failure(message);
}

// `create` gives the handle through its last parameter.
template <class Handle, class Create, class... Arguments>
std::shared_ptr<Handle> make(void (*release)(Handle*), Create create, Arguments... arguments) {
  Handle* handle = nullptr;
  check(create(arguments..., &handle));
  return {handle, release};
}

std::vector<const char*> pointers_to(std::span<const std::string> texts) {
  std::vector<const char*> pointers(texts.size());
  std::ranges::transform(texts, pointers.begin(), &std::string::c_str);
  return pointers;
}

// Without "ExecutionProvider".
std::vector<std::string> providers() {
  char** names = nullptr;
  int count = 0;
  check(api().GetAvailableProviders(&names, &count));
  std::vector<std::string> all(names, names + count);
  check(api().ReleaseAvailableProviders(names, count));
  for (std::string& name : all) name = name.substr(0, name.find("ExecutionProvider"));
  return all;
}

// Version 1.21 knows only these short names, and later providers have only their long ones.
std::string name_in_call(const std::string& provider) {
  for (const char* name : {"AZURE", "CoreML", "DML", "OpenVINO", "QNN", "SNPE", "VitisAI", "WebGPU", "XNNPACK"}) {
    if (to_lower(provider) == to_lower(name)) return name;
  }
  return provider + "ExecutionProvider";
}

void add_provider(OrtSessionOptions* options, const std::string& name, const NamedList& settings) {
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : settings) {
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
  // A few have calls of their own.
  const auto add_own = [&](auto release, auto create, auto update, auto append) {
    const auto own = make(release, create);
    check(update(own.get(), keys.data(), values.data(), keys.size()));
    check(append(options, own.get()));
  };
  const OrtApi& ort = api();
  if (name == "CUDA" || name == "Tensorrt") cuda::preload_toolkit();
  if (name == "CUDA")
    return add_own(ort.ReleaseCUDAProviderOptions, ort.CreateCUDAProviderOptions, ort.UpdateCUDAProviderOptions,
                   ort.SessionOptionsAppendExecutionProvider_CUDA_V2);
  if (name == "Tensorrt")
    return add_own(ort.ReleaseTensorRTProviderOptions, ort.CreateTensorRTProviderOptions,
                   ort.UpdateTensorRTProviderOptions, ort.SessionOptionsAppendExecutionProvider_TensorRT_V2);
  if (name == "ROCM")
    return add_own(ort.ReleaseROCMProviderOptions, ort.CreateROCMProviderOptions, ort.UpdateROCMProviderOptions,
                   ort.SessionOptionsAppendExecutionProvider_ROCM);
  if (name == "Dnnl")
    return add_own(ort.ReleaseDnnlProviderOptions, ort.CreateDnnlProviderOptions, ort.UpdateDnnlProviderOptions,
                   ort.SessionOptionsAppendExecutionProvider_Dnnl);
  if (name != "CPU")
    check(ort.SessionOptionsAppendExecutionProvider(options, name_in_call(name).c_str(), keys.data(), values.data(),
                                                    keys.size()));
}

std::shared_ptr<OrtValue> value_of(const Tensor& tensor) {
  const auto type = static_cast<ONNXTensorElementDataType>(onnx::number_of(tensor.dtype()));
  if (tensor.dtype() != DType::text) {
    const auto host = make(api().ReleaseMemoryInfo, api().CreateCpuMemoryInfo, OrtDeviceAllocator, OrtMemTypeDefault);
    return make(api().ReleaseValue, api().CreateTensorWithDataAsOrtValue, host.get(), tensor.data(), tensor.byte_size(),
                tensor.dims().data(), tensor.dims().size(), type);
  }
  OrtAllocator* allocator = nullptr;
  check(api().GetAllocatorWithDefaultOptions(&allocator));
  auto value = make(api().ReleaseValue, api().CreateTensorAsOrtValue, allocator, tensor.dims().data(),
                    tensor.dims().size(), type);
  // FillStringTensor would cut a text at a NUL.
  for (std::size_t index = 0; const std::string& text : tensor.texts()) {
    char* bytes = nullptr;
    check(api().GetResizedStringTensorElementBuffer(value.get(), index++, text.size(), &bytes));
    std::ranges::copy(text, bytes);
  }
  return value;
}

Tensor tensor_of(OrtValue* value, const std::string& name) {
  int is_tensor = 0;
  check(api().IsTensor(value, &is_tensor));
  if (is_tensor == 0)
    throw PipelineError(fmt::format("the output {} is not a tensor", quote(name)), "leave it out of `outputs`");
  const auto info = make(api().ReleaseTensorTypeAndShapeInfo, api().GetTensorTypeAndShape, value);
  ONNXTensorElementDataType number{};
  std::size_t rank = 0;
  check(api().GetTensorElementType(info.get(), &number));
  check(api().GetDimensionsCount(info.get(), &rank));
  Dims dims(rank);
  check(api().GetDimensions(info.get(), dims.data(), rank));
  const std::optional<DType> type = onnx::dtype_numbered(number);
  if (!type) throw PipelineError(fmt::format("the output {} is {}", quote(name), onnx::name_of_type(number)));

  Tensor tensor = uninitialized_tensor(*type, std::move(dims));
  if (*type != DType::text) {
    void* data = nullptr;
    check(api().GetTensorMutableData(value, &data));
    std::copy_n(static_cast<const char*>(data), tensor.byte_size(), static_cast<char*>(tensor.data()));
    return tensor;
  }
  for (std::size_t i = 0; i < tensor.size(); ++i) {
    std::size_t size = 0;
    check(api().GetStringTensorElementLength(value, i, &size));
    std::string text(size, '\0');
    check(api().GetStringTensorElement(value, size, i, text.data()));
    tensor.texts()[i] = repair_utf8(text);
  }
  return tensor;
}

struct Session {
  std::shared_ptr<OrtSession> handle;
  std::vector<onnx::Lookup> lookups;
};

class Call final : public Execution {
 public:
  Call(Session loaded, std::vector<std::string> inputs, std::vector<std::string> outputs,
       std::vector<std::string> shown_as)
      : loaded_(std::move(loaded)),
        inputs_(std::move(inputs)),
        outputs_(std::move(outputs)),
        shown_as_(std::move(shown_as)) {
    for (const onnx::Lookup& lookup : loaded_.lookups)
      outputs_.insert(outputs_.end(), {lookup.indices, lookup.table_shape});
  }

  std::vector<NamedTensor> run(std::span<const Tensor> inputs, Traffic& /*traffic*/) const override {
    std::vector<std::shared_ptr<OrtValue>> owners;
    std::vector<const OrtValue*> given;
    for (const Tensor& input : inputs) given.push_back(owners.emplace_back(value_of(input)).get());
    std::vector<OrtValue*> made(outputs_.size());
    check<DeviceError>(api().Run(loaded_.handle.get(), nullptr, pointers_to(inputs_).data(), given.data(), given.size(),
                                 pointers_to(outputs_).data(), made.size(), made.data()));
    for (OrtValue* value : made) owners.emplace_back(value, api().ReleaseValue);
    for (std::size_t next = shown_as_.size(); const onnx::Lookup& lookup : loaded_.lookups) {
      if (!lookup.is_in_range(tensor_of(made[next], lookup.indices), tensor_of(made[next + 1], lookup.table_shape)))
        fail_for_an_index();
      next += 2;
    }
    std::vector<NamedTensor> outputs;
    outputs.reserve(made.size());
    for (const std::string& name : shown_as_) outputs.push_back({name, tensor_of(made[outputs.size()], name)});
    return outputs;
  }

 private:
  Session loaded_;
  std::vector<std::string> inputs_;
  std::vector<std::string> outputs_;
  std::vector<std::string> shown_as_;
};

class Runtime final : public ForeignModel {
 public:
  Runtime(LoadedModel model, const ModelOptions& options, bool is_file)
      : model_(std::move(model)), settings_(options.provider_options), is_file_(is_file), installed_(providers()) {
    if (options.provider.empty()) return;
    const auto is_asked = [&](const std::string& name) {
      return to_lower(name) == to_lower(options.provider.substr(0, options.provider.find("ExecutionProvider")));
    };
    const auto found = std::ranges::find_if(installed_, is_asked);
    if (found == installed_.end())
      throw PipelineError("this ONNX Runtime has no provider " + quote(options.provider),
                          "it has " + join(installed_, ", "));
    provider_ = *found;
  }

  std::string runtime_name() const override {
    return "ONNX Runtime" + (provider_.empty() ? "" : " (" + provider_ + ")");
  }

  Support supports(const std::string& device) const override {
    if (device != home() && provider_.empty() && model_.has_hidden_lookups)
      return Support::no("a subgraph, function or contrib operator looks up indices, which only the CPU checks");
    const bool has_cuda = provider_.empty() ? std::ranges::count(installed_, "CUDA") != 0
                                            : provider_ == "CUDA" || provider_ == "Tensorrt";
    return device == home() || (has_cuda && device.starts_with("cuda:"))
               ? Support::yes()
               : Support::no("ONNX Runtime has no provider for it here");
  }

  std::shared_ptr<const Execution> prepare(const ExecutionTarget& target, std::span<const Shape> shapes,
                                           const std::vector<std::string>& wanted) const override {
    std::vector<std::string> inputs;
    inputs.reserve(model_.inputs.size());
    for (const LoadedModel::Input& input : model_.inputs)
      inputs.push_back(is_file_ ? input.name : fmt::format("in{}", inputs.size()));
    if (!is_file_) {
      std::vector<std::string> outputs;
      while (outputs.size() < wanted.size()) outputs.push_back(fmt::format("out{}", outputs.size()));
      return std::make_shared<Call>(load(target, onnx::export_graph(model_.trace(shapes, wanted))), inputs, outputs,
                                    wanted);
    }
    for (const std::string& name : wanted) {
      if (std::ranges::count(model_.outputs, name) == 0)
        throw PipelineError(quote(name) + " is an output only where the model runs natively");
    }
    const std::scoped_lock lock(mutex_);
    Session& loaded = loaded_[{target.device, target.threads}];
    if (!loaded.handle) loaded = load(target, onnx::without_zip_maps(read_whole_file(model_.files[0])));
    return std::make_shared<Call>(loaded, inputs, wanted, wanted);
  }

 private:
  std::string provider_for(const ExecutionTarget& target) const {
    return provider_.empty() ? (target.device == home() ? "CPU" : "CUDA") : provider_;
  }

  // With no bytes, it is the model's file as it is.
  Session load(const ExecutionTarget& target, const std::optional<std::string>& bytes) const {
    Session session;
    // Only the CPU's provider is sure to refuse an index that is out of range. CUDA's looks up zeros.
    const std::optional<std::string> shown =
        provider_for(target) == "CPU"
            ? std::nullopt
            : onnx::with_lookups_shown(bytes ? *bytes : read_whole_file(model_.files[0]), session.lookups);
    session.handle = open(target, shown ? shown : bytes);
    return session;
  }

  // With one thread it computes on the caller's. Others sleep when they are idle.
  std::shared_ptr<OrtSession> open(const ExecutionTarget& target, const std::optional<std::string>& bytes) const {
    const auto options = make(api().ReleaseSessionOptions, api().CreateSessionOptions);
    check(api().SetIntraOpNumThreads(options.get(), static_cast<int>(target.threads)));
    check(api().AddSessionConfigEntry(options.get(), "session.intra_op.allow_spinning", "0"));
    NamedList settings = settings_;
    const auto set_unless_given = [&](const std::string& key, const std::string& value) {
      if (std::ranges::count(settings, key, &NamedList::value_type::first) == 0) settings.emplace_back(key, value);
    };
    const std::string provider = provider_for(target);
    if (target.device != home()) set_unless_given("device_id", target.device.substr(target.device.find(':') + 1));
    if (provider == "CUDA") set_unless_given("use_tf32", "0");
    add_provider(options.get(), provider, settings);
    if (!bytes)
      return make(api().ReleaseSession, api().CreateSession, library().environment, model_.files[0].c_str(),
                  options.get());
    if (model_.files.size() > 1)
      check(api().AddSessionConfigEntry(options.get(), "session.model_external_initializers_file_folder_path",
                                        std::filesystem::absolute(model_.files[0]).parent_path().c_str()));
    return make(api().ReleaseSession, api().CreateSessionFromArray, library().environment, bytes->data(), bytes->size(),
                options.get());
  }

  LoadedModel model_;
  std::string provider_;
  NamedList settings_;
  bool is_file_;
  std::vector<std::string> installed_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<std::string, unsigned>, Session> loaded_;
};

}  // namespace

std::shared_ptr<const ForeignModel> open_file(const LoadedModel& model, const ModelOptions& options) {
  return std::make_shared<Runtime>(model, options, true);
}

std::shared_ptr<const ForeignModel> open_graph(const LoadedModel& model, const ModelOptions& options) {
  return std::make_shared<Runtime>(model, options, false);
}

}  // namespace graphynx::onnxruntime

#else

namespace graphynx::onnxruntime {

std::shared_ptr<const ForeignModel> open_file(const LoadedModel& /*model*/, const ModelOptions& /*options*/) {
  throw PipelineError("this build of graphynx has no ONNX Runtime", "build it with `make`, which installs that");
}

std::shared_ptr<const ForeignModel> open_graph(const LoadedModel& model, const ModelOptions& options) {
  return open_file(model, options);
}

}  // namespace graphynx::onnxruntime

#endif
