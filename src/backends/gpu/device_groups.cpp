#include "backends/gpu/device_groups.hpp"

#include <algorithm>
#include <bit>

#include "core/errors.hpp"

namespace graphynx::gpu {

DeviceGroups::DeviceGroups(const CompiledStage& stage, std::size_t output, Channel& channel)
    : stage_(stage),
      channel_(channel),
      description_(stage.group_descriptions.at(output)),
      entry_bytes_(stage.program.groups.at(output).stride() * sizeof(u64)) {}

void DeviceGroups::read_head() {
  if (!memory_) return;
  const std::span<char> inbox = channel_.inbox.reserve(sizeof head_);
  channel_.download(inbox.data(), *memory_, 0, inbox.size());
  channel_.queue().wait();
  head_ = load_unaligned<Head>(inbox.data());
}

void DeviceGroups::make_room(u64 rows, u64 text_bytes) {
  const auto has_room = [&](u64 batches) {
    return head_[GX_GROUPS_ENTRY_COUNT] + batches * rows <= entry_room_ &&
           head_[GX_GROUPS_BYTES_USED] + batches * text_bytes <= byte_room_;
  };
  if (has_room(1)) return;
  read_head();
  if (has_room(2)) return;

  const u64 entries = head_[GX_GROUPS_ENTRY_COUNT];
  const u64 bytes = head_[GX_GROUPS_BYTES_USED];
  entry_room_ = std::max(entry_room_, std::bit_ceil(entries + 4 * rows));
  byte_room_ = std::max(byte_room_, std::bit_ceil(bytes + 4 * text_bytes));
  // Growing stalls the device, so memory that an earlier run has left is used in full.
  const auto size_for = [&](u64 times) {
    return sizeof head_ + times * (entry_room_ * (entry_bytes_ + 2 * sizeof(u32)) + byte_room_);
  };
  while (size_for(2) <= channel_.spare_bytes() && entry_room_ < u64{1} << 22) {
    entry_room_ *= 2;
    byte_room_ *= 2;
  }
  if (entry_room_ > u64{1} << 31)
    throw DataError("there are too many groups for one device", "split the input by key, and run each part");
  const u64 slot_bytes = 2 * entry_room_ * sizeof(u32);
  const Head old = head_;
  head_[GX_GROUPS_SLOT_SHIFT] = 64 - std::bit_width(entry_room_);
  head_[GX_GROUPS_ENTRIES] = sizeof head_ + slot_bytes;
  head_[GX_GROUPS_BYTES] = head_[GX_GROUPS_ENTRIES] + entry_room_ * entry_bytes_;

  Queue& queue = channel_.queue();
  std::unique_ptr<Memory> larger = channel_.borrow(head_[GX_GROUPS_BYTES] + byte_room_);
  channel_.upload(*larger, 0, head_.data(), sizeof head_);
  queue.zero(*larger, sizeof head_, slot_bytes + entry_bytes_);
  if (memory_) {
    queue.copy(*larger, head_[GX_GROUPS_ENTRIES], *memory_, old[GX_GROUPS_ENTRIES], entries * entry_bytes_);
    queue.copy(*larger, head_[GX_GROUPS_BYTES], *memory_, old[GX_GROUPS_BYTES], bytes);
    queue.launch(stage_.library->index_groups, entries, {*stage_.tables, *larger, description_, entries});
  }
  queue.wait();
  memory_ = std::move(larger);
}

void DeviceGroups::add(const ScannedSlab& rows, u64 sequence) {
  make_room(rows.live_rows, rows.text_bytes);
  head_[GX_GROUPS_ENTRY_COUNT] += rows.live_rows;
  head_[GX_GROUPS_BYTES_USED] += rows.text_bytes;
  next_position_ = std::max(next_position_, position_of(sequence, 0));

  const Slab& slab = rows.slab;
  const Library& library = *stage_.library;
  Queue& queue = channel_.queue();
  queue.launch(library.find_groups, slab.rows,
               {channel_.work(), *stage_.tables, *memory_, description_, slab.offset, slab.stride, slab.rows});
  for (const u64 pass : {0, 1}) {
    queue.launch(library.update_groups, slab.rows,
                 {channel_.work(), *stage_.tables, *memory_, description_, slab.offset, slab.stride, slab.rows,
                  next_position_, pass});
  }
  next_position_ += slab.rows;
}

// In pieces, each of which is merged while the next one arrives.
void DeviceGroups::hand_over(SharedGroups& shared) {
  if (!memory_) return;
  read_head();
  LargeVector<u8> bytes(head_[GX_GROUPS_BYTES_USED]);
  channel_.download(bytes.data(), *memory_, head_[GX_GROUPS_BYTES], bytes.size());
  channel_.queue().wait();

  const u64 end = head_[GX_GROUPS_ENTRY_COUNT] * entry_bytes_;
  const u64 piece_bytes = std::min(end, round_up(u64{512} << 10, entry_bytes_));
  const std::span<char> inbox = channel_.inbox.reserve(2 * piece_bytes);
  std::span<char> arrived;
  for (u64 at = entry_bytes_, piece = 0; at < end || !arrived.empty(); ++piece) {
    const std::span<char> next = inbox.subspan(piece % 2 * piece_bytes, std::min(piece_bytes, end - at));
    channel_.download(next.data(), *memory_, head_[GX_GROUPS_ENTRIES] + at, next.size());
    shared.merge({{reinterpret_cast<const u64*>(arrived.data()), arrived.size() / sizeof(u64)}, bytes.data()});
    channel_.queue().wait();
    at += next.size();
    arrived = next;
  }
  channel_.give_back(std::move(memory_));
}

}  // namespace graphynx::gpu
