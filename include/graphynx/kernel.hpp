#pragma once

/// Write a kernel once, and run it on any device. The CPU targets need only these headers.

#include <graphynx/kernel/emit.hpp>
#include <graphynx/kernel/kernel.hpp>
#include <graphynx/kernel/math.hpp>
#include <graphynx/kernel/operations.hpp>
#include <graphynx/kernel/raw.hpp>
#include <graphynx/kernel/stream.hpp>
