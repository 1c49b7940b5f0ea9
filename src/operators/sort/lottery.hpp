#pragma once

#include "operators/sink.hpp"

namespace graphynx {

// Users rely on a seed to pick the same rows, so this may never change.
inline u64 lot_of(u64 seed, u64 row) { return gx_hash(gx_hash(gx_hash(0x73616D706C65, seed), row), 0); }

// For a sample of a number of rows: those with the lowest lots, in their order.
std::unique_ptr<Sink> make_lottery(const SinkSetup& setup);

}  // namespace graphynx
