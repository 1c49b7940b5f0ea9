#pragma once

/// Compute on WebGPU, with no graph. All objects are cheap handles that threads may share, and each keeps alive what it
/// needs. Every failure is a `DeviceError`.

#include <graphynx/error.hpp>
#include <graphynx/gpu/buffer.hpp>
#include <graphynx/gpu/framework.hpp>
#include <graphynx/gpu/image.hpp>
#include <graphynx/gpu/kernel.hpp>
#include <graphynx/gpu/reading.hpp>
#include <graphynx/gpu/shader.hpp>
