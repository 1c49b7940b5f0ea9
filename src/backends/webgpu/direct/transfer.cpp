#include "backends/webgpu/direct/transfer.hpp"

#include <cstring>
#include <graphynx/error.hpp>

#include "base/numbers.hpp"

namespace graphynx::webgpu::detail {

Transfer::Transfer(std::shared_ptr<Core> core, Rows rows, Destination to,
                   const std::function<void(WGPUCommandEncoder, WGPUBuffer)>& record)
    : core_(std::move(core)),
      rows_(rows),
      size_(round_up(std::max<u64>(rows.skipped + rows.count * rows.stride, 1), 4)),
      to_(std::move(to)) {
  WGPUBufferDescriptor descriptor{};
  descriptor.usage = WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst;
  descriptor.size = size_;
  core_->submit("read from the device", [&](WGPUCommandEncoder encoder) {
    staging_.reset(wgpu().DeviceCreateBuffer(core_->device(), &descriptor));
    record(encoder, staging_.get());
  });
  const auto answer = [](WGPUMapAsyncStatus status, WGPUStringView, void* shared, void*) {
    const std::unique_ptr<decltype(mapping_)> mapping(static_cast<decltype(mapping_)*>(shared));
    **mapping = status == WGPUMapAsyncStatus_Success ? Mapping::ready : Mapping::failed;
  };
  core_->checked("read from the device", [&] {
    wgpu().BufferMapAsync(staging_.get(), WGPUMapMode_Read, 0, size_,
                          {nullptr, WGPUCallbackMode_AllowSpontaneous, answer, new auto(mapping_), nullptr});
  });
}

void Transfer::copy_out() {
  const auto alive = core_->keep_alive();
  if (*mapping_ == Mapping::failed)
    throw DeviceError("WebGPU cannot map what it has read", "the device may be out of memory");
  const auto* from = static_cast<const char*>(wgpu().BufferGetConstMappedRange(staging_.get(), 0, size_));
  for (u64 row = 0; row < rows_.count && rows_.bytes != 0; ++row)
    std::memcpy(static_cast<char*>(to_.bytes) + row * rows_.bytes, from + rows_.skipped + row * rows_.stride,
                rows_.bytes);
}

bool Transfer::advance() {
  const std::scoped_lock lock(mutex_);
  if (!core_) return true;
  if (*mapping_ == Mapping::pending) core_->poll();
  if (*mapping_ == Mapping::pending) return false;
  try {
    copy_out();
  } catch (...) {
    failure_ = std::current_exception();
  }
  staging_.reset();
  core_.reset();
  return true;
}

void Transfer::rethrow_failure() const {
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace graphynx::webgpu::detail
