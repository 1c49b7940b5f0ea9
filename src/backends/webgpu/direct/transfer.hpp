#pragma once

#include <graphynx/gpu/reading.hpp>

#include "backends/webgpu/direct/core.hpp"

namespace graphynx::webgpu::detail {

// A copy from the device into a staging buffer, and from there to the host.
class Transfer {
 public:
  // The part of the staging buffer that is wanted.
  struct Rows {
    std::uint64_t skipped;
    std::uint64_t count;
    std::uint64_t bytes;
    std::uint64_t stride;
  };

  // `record` copies into the staging buffer.
  Transfer(std::shared_ptr<Core> core, Rows rows, Destination to,
           const std::function<void(WGPUCommandEncoder, WGPUBuffer)>& record);

  // Polls the device once, and finishes if it can. By then it holds nothing of the device.
  bool advance();
  void rethrow_failure() const;

 private:
  enum class Mapping : std::uint8_t { pending, ready, failed };

  void copy_out();

  std::mutex mutex_;
  std::shared_ptr<Core> core_;
  Rows rows_;
  std::uint64_t size_;
  Destination to_;
  Owned<WGPUBuffer> staging_;
  // wgpu's callback may come after the transfer has been dropped.
  std::shared_ptr<std::atomic<Mapping>> mapping_ = std::make_shared<std::atomic<Mapping>>(Mapping::pending);
  std::exception_ptr failure_;
};

}  // namespace graphynx::webgpu::detail
