#pragma once

#include <coroutine>
#include <functional>
#include <future>
#include <graphynx/export.hpp>
#include <graphynx/gpu/handles.hpp>
#include <memory>
#include <vector>

namespace graphynx::webgpu {

namespace detail {

/// Where a read leaves its bytes, and what keeps that memory alive.
struct Destination {
  void* bytes;
  std::shared_ptr<void> owner;
};

GRAPHYNX_API bool is_done(Transfer& transfer);
/// Throws if it failed.
GRAPHYNX_API void wait_for(Transfer& transfer);
/// `action` runs on the thread that polls, and must not block.
GRAPHYNX_API void when_done(std::shared_ptr<Transfer> transfer, std::function<void()> action);
GRAPHYNX_API void resume_when_done(std::shared_ptr<Transfer> transfer, std::coroutine_handle<> coroutine);

}  // namespace detail

/// Values on their way from the device, as they were after all earlier work. Take them once, in one of three ways.
template <class T>
class [[nodiscard]] Reading {
 public:
  /// `start` takes a `Destination` and returns the transfer.
  template <class Start>
  Reading(std::size_t count, const Start& start)
      : values_(std::make_shared<std::vector<T>>(count)), transfer_(start({values_->data(), values_})) {}
  Reading(Reading&&) noexcept = default;
  Reading& operator=(Reading&&) noexcept = default;
  ~Reading() = default;

  bool is_ready() const { return detail::is_done(*transfer_); }

  /// Blocks.
  std::vector<T> get() && { return await_resume(); }

  std::future<std::vector<T>> future() && {
    const auto promise = std::make_shared<std::promise<std::vector<T>>>();
    std::future<std::vector<T>> result = promise->get_future();
    detail::when_done(transfer_, [promise, transfer = transfer_, values = values_] {
      try {
        detail::wait_for(*transfer);
        promise->set_value(std::move(*values));
      } catch (...) {
        promise->set_exception(std::current_exception());
      }
    });
    return result;
  }

  /// For `co_await`. A coroutine that has to wait goes on in a new thread, where it may block.
  bool await_ready() const { return is_ready(); }
  void await_suspend(std::coroutine_handle<> coroutine) const { detail::resume_when_done(transfer_, coroutine); }
  std::vector<T> await_resume() {
    detail::wait_for(*transfer_);
    return std::move(*values_);
  }

 private:
  std::shared_ptr<std::vector<T>> values_;
  std::shared_ptr<detail::Transfer> transfer_;
};

}  // namespace graphynx::webgpu
