#include "models/torch/runtime.hpp"

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "base/library_search.hpp"
#include "base/utf8.hpp"
#include "models/ops/index_flag.hpp"
#include "models/tensor_plans/tensor_device.hpp"
#include "models/torch/module/module.hpp"
#include "models/torch/script.hpp"

namespace graphynx::torch {
namespace {

const Module& load_module() {
  const std::filesystem::path path =
      environment_variable("GRAPHYNX_TORCH_MODULE").value_or(own_prefix() / "lib" / "libgraphynx_torch.so");
  std::string reason = "it is of another version";
  const std::optional<SharedLibrary> library = SharedLibrary::open(path, &reason);
  const auto entry = library ? library->find<const Module*()>("graphynx_torch_module") : nullptr;
  if (entry != nullptr && entry()->version == module_version) return *entry();
  throw PipelineError("the module for libtorch cannot be loaded: " + reason,
                      "run `pip install torch`, build share/graphynx/torch with CMake, and set GRAPHYNX_TORCH_MODULE "
                      "to libgraphynx_torch.so");
}

const Module& module() {
  static const Module& loaded = load_module();
  return loaded;
}

// The interpreter puts the cause after a traceback of its own.
std::string_view without_traceback(std::string_view message) {
  const std::size_t cause = message.rfind("\nRuntimeError: ");
  message.remove_prefix(cause == std::string_view::npos ? 0 : cause + sizeof "RuntimeError: ");
  return message.substr(0, message.find_last_not_of(" \n") + 1);
}

// What one call of the module tells.
struct Reply {
  Listener listener() {
    return {this,
            [](void* self, const char* message, bool is_fault_of_data) {
              static_cast<Reply*>(self)->failure = {"libtorch: " + repair_utf8(without_traceback(message)),
                                                    is_fault_of_data};
            },
            [](void* self, const PlainTensor& given) {
              const DType type = static_cast<DType::Id>(given.dtype);
              const Tensor copy = uninitialized_tensor(type, {given.dims, given.dims + given.rank});
              if (given.data != nullptr)
                std::copy_n(static_cast<const char*>(given.data), copy.byte_size(), static_cast<char*>(copy.data()));
              static_cast<Reply*>(self)->tensors.push_back({repair_utf8(given.name), copy});
            }};
  }

  std::shared_ptr<void> own(void* model) const {
    if (failure) throw PipelineError(failure->first);
    return {model, module().release};
  }

  std::optional<std::pair<std::string, bool>> failure;
  std::vector<NamedTensor> tensors;
};

std::vector<PlainTensor> as_plain(std::span<const Tensor> tensors) {
  std::vector<PlainTensor> plain;
  for (const Tensor& tensor : tensors) {
    if (tensor.dtype() == DType::text) throw PipelineError("libtorch takes no text");
    plain.push_back({"", tensor.dtype().id(), tensor.dims().size(), tensor.dims().data(), tensor.data()});
  }
  return plain;
}

int cuda_index_of(const std::string& device) { return device.starts_with("cuda:") ? std::stoi(device.substr(5)) : -1; }

Support cpu_or_cuda(const std::string& device) {
  if (device == "cpu" || (cuda_index_of(device) >= 0 && module().has_cuda())) return Support::yes();
  return Support::no(cuda_index_of(device) >= 0 ? "this libtorch has no CUDA" : "libtorch runs on the CPU and on CUDA");
}

class Call final : public Execution {
 public:
  Call(std::shared_ptr<void> model, ExecutionTarget target, std::vector<std::string> names = {},
       bool ends_in_index_flag = false)
      : model_(std::move(model)),
        target_(std::move(target)),
        names_(std::move(names)),
        ends_in_index_flag_(ends_in_index_flag) {}

  std::vector<NamedTensor> run(std::span<const Tensor> inputs, Traffic& traffic) const override {
    Reply reply;
    std::vector<PlainTensor> plain = as_plain(inputs);
    const auto call = [&](std::span<void* const> addresses, void* stream) {
      for (std::size_t i = 0; i < addresses.size(); ++i) plain[i].data = addresses[i];
      module().run(model_.get(), plain.data(), plain.size(), {stream, target_.threads}, reply.listener());
    };
    const bool is_on_device = target_.tensors != nullptr && target_.tensors->lend(inputs, call);
    if (!is_on_device) call({}, nullptr);
    if (reply.failure && reply.failure->second) throw DataError(reply.failure->first);
    if (reply.failure) throw DeviceError(reply.failure->first);
    for (std::size_t i = 0; i < names_.size(); ++i) reply.tensors.at(i).name = names_[i];
    for (const Tensor& input : inputs) traffic.to_device += is_on_device ? input.byte_size() : 0;
    for (const NamedTensor& output : reply.tensors) traffic.from_device += is_on_device ? output.value.byte_size() : 0;
    if (ends_in_index_flag_) {
      if (reply.tensors.back().value.values<i32>()[0] != 0) fail_for_an_index();
      reply.tensors.pop_back();
    }
    return std::move(reply.tensors);
  }

 private:
  std::shared_ptr<void> model_;
  ExecutionTarget target_;
  std::vector<std::string> names_;
  bool ends_in_index_flag_;
};

class Archive final : public ForeignModel {
 public:
  Archive(std::filesystem::path path, bool is_package) : path_(std::move(path)), is_package_(is_package) {
    Reply reply;
    std::shared_ptr<void> first = load(-1, reply);
    for (const NamedTensor& listed : reply.tensors) names.push_back(listed.name);
    if (is_package && std::exchange(names, {}).at(0) == "cuda") home_ = "cuda:0";
    loaded_[home_] = std::move(first);
  }

  std::string runtime_name() const override { return "libtorch"; }
  std::string home() const override { return home_; }
  Support supports(const std::string& device) const override {
    if (is_package_ && (device == "cpu") != (home_ == "cpu"))
      return Support::no("the package was compiled for " + home_);
    return cpu_or_cuda(device);
  }

  std::shared_ptr<const Execution> prepare(const ExecutionTarget& target, std::span<const Shape> /*inputs*/,
                                           const std::vector<std::string>& /*wanted*/) const override {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<void>& loaded = loaded_[target.device];
    if (Reply reply; !loaded) loaded = load(cuda_index_of(target.device), reply);
    return std::make_shared<Call>(loaded, target);
  }

  // Of its inputs, where it has any.
  std::vector<std::string> names;

 private:
  std::shared_ptr<void> load(int cuda_index, Reply& reply) const {
    return reply.own(
        (is_package_ ? module().load_package : module().load_script)(path_.c_str(), cuda_index, reply.listener()));
  }

  std::filesystem::path path_;
  bool is_package_;
  std::string home_ = "cpu";
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::shared_ptr<void>> loaded_;
};

class Operations final : public ForeignModel {
 public:
  explicit Operations(LoadedModel model) : model_(std::move(model)) { module(); }

  std::string runtime_name() const override { return "libtorch"; }
  Support supports(const std::string& device) const override { return cpu_or_cuda(device); }

  std::shared_ptr<const Execution> prepare(const ExecutionTarget& target, std::span<const Shape> inputs,
                                           const std::vector<std::string>& wanted) const override {
    TensorGraph graph = model_.trace(inputs, wanted);
    if (std::ranges::any_of(graph.outputs, [](const TensorGraph::Output& output) { return !output.labels.empty(); }))
      throw PipelineError("libtorch gives no text", "use `runtime: native`");
    const TensorPtr index_flag = index_flag_of(graph);
    if (index_flag) graph.outputs.push_back({"", index_flag});
    const Script script = script_of(graph);
    Reply reply;
    void* compiled = module().compile(script.source.c_str(), as_plain(script.constants).data(), script.constants.size(),
                                      cuda_index_of(target.device), reply.listener());
    return std::make_shared<Call>(reply.own(compiled), target, wanted, index_flag != nullptr);
  }

 private:
  LoadedModel model_;
};

}  // namespace

LoadedModel import_archive(const std::filesystem::path& path, bool is_package) {
  auto archive = std::make_shared<const Archive>(path, is_package);
  LoadedModel model{.own_runtime = ModelRuntime::torch};
  for (const std::string& name : archive->names) model.inputs.push_back({name});
  model.open_in = [archive](ModelRuntime runtime, const ModelOptions& /*options*/) {
    if (runtime != ModelRuntime::torch) throw PipelineError("only libtorch runs such a model");
    return std::shared_ptr<const ForeignModel>(archive);
  };
  return model;
}

std::shared_ptr<const ForeignModel> open_graph(const LoadedModel& model) { return std::make_shared<Operations>(model); }

}  // namespace graphynx::torch
