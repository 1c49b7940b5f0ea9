#include "backends/webgpu/direct/core.hpp"

#include <fmt/format.h>

#include <deque>
#include <graphynx/error.hpp>

#include "backends/webgpu/direct/adapters.hpp"
#include "base/strings.hpp"

namespace graphynx::webgpu::detail {
namespace {

constexpr WGPUFeatureName native(WGPUNativeFeature feature) { return static_cast<WGPUFeatureName>(feature); }

constexpr std::pair<WGPUFeatureName, bool Features::*> known_features[] = {
    {WGPUFeatureName_ShaderF16, &Features::f16},
    {native(WGPUNativeFeature_ShaderF64), &Features::f64},
    {native(WGPUNativeFeature_ShaderInt64), &Features::i64},
    {native(WGPUNativeFeature_Subgroup), &Features::subgroups},
    {WGPUFeatureName_Float32Filterable, &Features::filterable_f32},
};

[[noreturn]] void refuse_lost(std::string_view action) {
  throw DeviceError(fmt::format("WebGPU cannot {}: the device is lost", action), "open a new Framework");
}

// wgpu's text, without its heading and the name of its own function.
std::string causes_in(std::string_view report) {
  if (const std::size_t call = report.find("In wgpu"); call != std::string_view::npos)
    report.remove_prefix(std::min(report.find('\n', call), report.size()));
  const std::size_t first = std::min(report.find_first_not_of(" \n"), report.size());
  return std::string(report.substr(first, report.find_last_not_of(" \n") + 1 - first));
}

// Only the application's own calls on a raw handle get here. Without a handler wgpu would abort.
void print_error(const WGPUDevice* /*device*/, WGPUErrorType /*type*/, WGPUStringView message, void* /*first*/,
                 void* /*second*/) {
  fmt::print(stderr, "wgpu: {}\n", from_wgpu(message));
}

}  // namespace

Core::Core(WGPUAdapter adapter) : adapter_(adapter) {
  wgpu().AdapterAddRef(adapter);
  static std::mutex adding;
  static auto* const losses = new std::deque<Loss>;
  std::unique_lock lock(adding);
  loss_ = &losses->emplace_back();
  lock.unlock();

  std::vector<WGPUFeatureName> wanted;
  for (const auto& [feature, member] : known_features) {
    if (wgpu().AdapterHasFeature(adapter, feature) != 0) wanted.push_back(feature);
  }
  WGPULimits most{};
  wgpu().AdapterGetLimits(adapter, &most);
  WGPUDeviceDescriptor descriptor{};
  descriptor.requiredFeatureCount = wanted.size();
  descriptor.requiredFeatures = wanted.data();
  descriptor.requiredLimits = &most;
  descriptor.uncapturedErrorCallbackInfo.callback = print_error;
  descriptor.deviceLostCallbackInfo.userdata1 = loss_;
  descriptor.deviceLostCallbackInfo.callback = [](const WGPUDevice*, WGPUDeviceLostReason, WGPUStringView, void* loss,
                                                  void*) { static_cast<Loss*>(loss)->has_happened = true; };

  // wgpu-native answers before it returns.
  std::string failure;
  const auto answer = [](WGPURequestDeviceStatus, WGPUDevice device, WGPUStringView message, void* to, void* why) {
    static_cast<Owned<WGPUDevice>*>(to)->reset(device);
    *static_cast<std::string*>(why) = from_wgpu(message);
  };
  wgpu().AdapterRequestDevice(adapter, &descriptor,
                              {nullptr, WGPUCallbackMode_AllowSpontaneous, answer, &device_, &failure});
  if (!device_)
    throw DeviceError("WebGPU cannot open the device: " + causes_in(failure), "choose another, or update its driver");
  queue_.reset(wgpu().DeviceGetQueue(device()));
  describe();
  make_anchor();
}

Core::Core(WGPUDevice device, WGPUQueue queue, WGPUAdapter adapter) {
  if (device == nullptr || queue == nullptr)
    throw DeviceError("a Framework needs a device and a queue, but one is null");
  wgpu().DeviceAddRef(device);
  device_.reset(device);
  wgpu().QueueAddRef(queue);
  queue_.reset(queue);
  if (adapter != nullptr) wgpu().AdapterAddRef(adapter);
  adapter_.reset(adapter);
  describe();
  make_anchor();
}

void Core::describe() {
  if (adapter_) info = info_of(adapter());
  for (const auto& [feature, member] : known_features)
    features.*member = wgpu().DeviceHasFeature(device(), feature) != 0;
  WGPULimits raw{};
  wgpu().DeviceGetLimits(device(), &raw);
  limits = {.buffer_bytes = raw.maxBufferSize,
            .binding_bytes = raw.maxStorageBufferBindingSize,
            .binding_alignment = raw.minStorageBufferOffsetAlignment,
            .uniform_bytes = raw.maxUniformBufferBindingSize,
            .image_size = raw.maxTextureDimension2D,
            .descriptor_sets = raw.maxBindGroups,
            .storage_buffers = raw.maxStorageBuffersPerShaderStage,
            .workgroups = raw.maxComputeWorkgroupsPerDimension,
            .workgroup_threads = raw.maxComputeInvocationsPerWorkgroup};
}

// If this fails, so will the first read, which can say why.
void Core::make_anchor() {
  WGPUBufferDescriptor descriptor{};
  descriptor.usage = WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst;
  descriptor.size = 4;
  open_scopes();
  anchor_.reset(wgpu().DeviceCreateBuffer(device(), &descriptor));
  close_scope();
  close_scope();
}

void Core::open_scopes() const {
  wgpu().DevicePushErrorScope(device(), WGPUErrorFilter_OutOfMemory);
  wgpu().DevicePushErrorScope(device(), WGPUErrorFilter_Validation);
}

std::string Core::close_scope() const {
  std::string error;
  const auto answer = [](WGPUPopErrorScopeStatus, WGPUErrorType type, WGPUStringView message, void* to, void*) {
    if (type != WGPUErrorType_NoError) *static_cast<std::string*>(to) = causes_in(from_wgpu(message)) + " ";
  };
  wgpu().DevicePopErrorScope(device(), {nullptr, WGPUCallbackMode_AllowSpontaneous, answer, &error, nullptr});
  return error;
}

void Core::close_scopes(std::string_view action) {
  const std::string invalid = close_scope();
  const std::string out_of_memory = close_scope();
  if (is_adopted() || !invalid.empty() ? check_for_loss() : loss_->has_happened.load()) refuse_lost(action);
  if (!out_of_memory.empty())
    throw DeviceError(fmt::format("WebGPU cannot {}: out of memory", action), "free some buffers, or use smaller ones");
  if (!invalid.empty()) throw DeviceError(fmt::format("WebGPU cannot {}: {}", action, strip_blanks(invalid)));
}

// wgpu tells of a loss sometimes by the owner's callback, and sometimes as any other error. Either way, a lost device
// does not get as far as complaining of a buffer's size.
bool Core::check_for_loss() {
  if (loss_->has_happened) return true;
  wgpu().DevicePushErrorScope(device(), WGPUErrorFilter_Validation);
  WGPUBufferDescriptor too_large{};
  too_large.usage = WGPUBufferUsage_CopyDst;
  too_large.size = ~std::uint64_t{0} << 8;
  const Owned<WGPUBuffer> invalid(wgpu().DeviceCreateBuffer(device(), &too_large));
  if (close_scope().find(std::to_string(too_large.size)) == std::string::npos) loss_->has_happened = true;
  return loss_->has_happened;
}

bool Core::is_lost() {
  const std::scoped_lock lock(calling_);
  return check_for_loss();
}

std::shared_lock<std::shared_mutex> Core::keep_alive() {
  std::shared_lock lock(alive_);
  if (is_lost()) refuse_lost("read from the device");
  return lock;
}

void Core::destroy() {
  const std::unique_lock readers(alive_);
  const std::scoped_lock lock(calling_);
  loss_->has_happened = true;
  wgpu().DeviceDestroy(device());
}

void require_same_device(const Core& a, const Core& b, std::string_view what) {
  if (a.device() != b.device())
    throw DeviceError(fmt::format("{} is on another device than the shader", what), "make both with one Framework");
}

}  // namespace graphynx::webgpu::detail
