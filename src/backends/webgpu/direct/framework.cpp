#include <graphynx/gpu/buffer.hpp>
#include <map>

#include "backends/webgpu/direct/adapters.hpp"
#include "backends/webgpu/direct/core.hpp"

namespace graphynx::webgpu {

Framework::Framework() : Framework(0U) {}
Framework::Framework(unsigned index) : core_(std::make_shared<detail::Core>(detail::adapter_at(index))) {}
Framework::Framework(Power preference) : core_(std::make_shared<detail::Core>(detail::adapter_for(preference))) {}
Framework::Framework(WGPUDevice device, WGPUQueue queue, WGPUAdapter adapter)
    : core_(std::make_shared<detail::Core>(device, queue, adapter)) {}

Framework Framework::shared(unsigned index) {
  static std::mutex mutex;
  // Never destroyed: drivers unload themselves at exit.
  static auto* const opened = new std::map<unsigned, Framework>;
  const std::scoped_lock lock(mutex);
  if (const auto found = opened->find(index); found != opened->end() && found->second.is_lost()) opened->erase(found);
  return opened->try_emplace(index, index).first->second;
}

const AdapterInfo& Framework::info() const { return core_->info; }
const Features& Framework::features() const { return core_->features; }
const Limits& Framework::limits() const { return core_->limits; }

// wgpu's own wait would keep other threads from submitting.
void Framework::finish() const { Buffer<std::uint32_t>(*this, 1).read().get(); }
void Framework::destroy() const { core_->destroy(); }
bool Framework::is_lost() const { return core_->is_lost(); }

WGPUDevice Framework::device() const { return core_->device(); }
WGPUQueue Framework::queue() const { return core_->queue(); }
WGPUAdapter Framework::adapter() const { return core_->adapter(); }
WGPUInstance Framework::instance() const { return core_->is_adopted() ? nullptr : detail::instance(); }

}  // namespace graphynx::webgpu
