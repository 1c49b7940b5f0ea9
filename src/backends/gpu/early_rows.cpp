#include "backends/gpu/early_rows.hpp"

#include <algorithm>
#include <cmath>

namespace graphynx::gpu {

u64 EarlyRows::plan(u64 rows, u64 bytes) {
  for (std::size_t exit = 0; exit < exits_.size(); ++exit) {
    Guess& guess = exits_[exit];
    guess.room = {};
    if (guess.last.live_rows == 0) continue;
    const auto live = static_cast<f64>(guess.last.live_rows);
    const f64 likely = live * static_cast<f64>(rows) / static_cast<f64>(guess.last.slab.rows);
    guess.room.rows = std::min(rows, static_cast<u64>(1.25 * likely + 3 * std::sqrt(likely)) + 1);
    guess.room.text_bytes =
        static_cast<u64>(1.05 * static_cast<f64>(guess.room.rows) * static_cast<f64>(guess.last.text_bytes) / live);
    guess.offset = round_up(bytes, sizeof(u64));
    bytes = guess.offset + guess.room.bytes(part_.exits[exit]);
  }
  return bytes;
}

void EarlyRows::pack(Channel& channel, std::size_t exit, const Slab& slab, u64 start) const {
  const Guess& guess = exits_[exit];
  if (guess.room.rows != 0) pack_rows(channel, stage_, part_.exits[exit], slab, guess.room, start + guess.offset);
}

std::optional<Table> EarlyRows::unpack(std::size_t exit, const ScannedSlab& rows, const char* downloaded) {
  if (part_.exits[exit].code != Code::emit || !stage_.resident_columns.empty()) return {};
  Guess& guess = exits_[exit];
  guess.last = rows;
  if (rows.live_rows == 0 || !guess.room.holds(rows)) return {};
  return unpack_rows(stage_, part_.exits[exit], rows.live_rows, guess.room, downloaded + guess.offset);
}

}  // namespace graphynx::gpu
