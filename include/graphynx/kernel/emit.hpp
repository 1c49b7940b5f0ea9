#pragma once

#include <graphynx/kernel/operation.hpp>

/// `GRAPHYNX_EMIT(operation);` compiles an operation for GPUs, where `graphynx_emit_kernels` is given its file. It
/// stands outside any namespace.
#ifdef GRAPHYNX_DEVICE_PASS
#include <graphynx/kernel/device_pass.hpp>
#else
#define GRAPHYNX_EMIT(...) static_assert(::graphynx::detail::AnOperation<decltype(__VA_ARGS__)>)
#endif
