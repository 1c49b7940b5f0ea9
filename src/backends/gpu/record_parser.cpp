#include "backends/gpu/record_parser.hpp"

#include <algorithm>

namespace graphynx::gpu {

RecordParser::RecordParser(const CompiledStage& stage, Channel& channel)
    : stage_(stage),
      channel_(channel),
      read_(*stage.program.stage->read()),
      slow_path_(read_, stage.program.stage->nodes[0]) {}

Slab RecordParser::start(const csv::Piece& piece) {
  const u64 size = piece.bytes.size();
  const u64 tiles = round_up(size, GX_TILE_BYTES) / GX_TILE_BYTES;
  const u64 groups = round_up(tiles, group_size) / group_size;
  // The bytes come first, so that an offset in the piece is an offset in `work`.
  channel_.reset(10 * size);
  channel_.allocate(size);
  const u64 sums = channel_.allocate(2 * groups * sizeof(u64));
  const u64 ends = channel_.allocate(piece.rows * sizeof(u32));
  flagged_at_ = channel_.allocate((u64{1} + piece.rows) * sizeof(u64));
  const Slab slab = channel_.allocate_slab(3 + 2 * read_.fields.size(), piece.rows);
  // Enough for a file that is not very dirty to need one download.
  flagged_ = channel_.flagged.reserve((2 + piece.rows / 64) * sizeof(u64));

  Queue& queue = channel_.queue();
  const Library& library = *stage_.library;
  const Memory& work = channel_.work();
  const Memory& tables = *stage_.tables;
  const u64 read = stage_.file_descriptions[piece.file - read_.source->files.data()];
  channel_.upload(work, 0, piece.bytes.data(), size);
  queue.launch(library.count_records, tiles, {work, tables, read, size, sums});
  queue.launch(library.scan_records, group_size, {work, sums, groups, flagged_at_});
  queue.launch(library.place_records, tiles, {work, tables, read, size, sums, ends});
  queue.launch(library.parse_records, piece.rows,
               {work, tables, read, ends, slab.rows, piece.first_origin, u64{piece.has_bad_utf8}, slab.offset,
                slab.stride, flagged_at_});
  channel_.download(flagged_.data(), work, flagged_at_, flagged_.size());
  return slab;
}

// Each is `pair(row, offset)`.
std::vector<u64> RecordParser::flagged_records(const csv::Piece& piece) {
  const std::size_t bytes = (1 + load_unaligned<u64>(flagged_.data())) * sizeof(u64);
  if (bytes > flagged_.size()) {
    flagged_ = channel_.flagged.reserve(bytes);
    channel_.download(flagged_.data(), channel_.work(), flagged_at_, bytes);
    channel_.queue().wait();
  }
  const auto* words = reinterpret_cast<const u64*>(flagged_.data());
  std::vector<u64> records(words + 1, words + 1 + words[0]);
  for (const csv::OddRecord& odd : piece.odd) records.push_back(pair(odd.row, odd.offset));
  std::ranges::sort(records);
  records.erase(std::unique(records.begin(), records.end()), records.end());
  return records;
}

bool RecordParser::settle_flagged_rows(csv::Piece& piece, const Slab& slab) {
  const std::size_t columns = 1 + 2 * read_.fields.size();
  // The text goes first, at the top of the stack, so its place is known before its size is.
  const u64 text_at = channel_.mark();
  std::string text;
  std::vector<u64> patches;
  for (const u64 record : flagged_records(piece)) {
    arena_.clear();
    const std::vector<csv::CellValue>* values = slow_path_.decide(piece, low_of(record), arena_);
    // A flagged row is dead already, but a hidden one may have looked regular.
    if (values == nullptr && piece.odd_record_at(low_of(record)) == nullptr) continue;
    patches.insert(patches.end(), {high_of(record), u64{values != nullptr}});
    for (std::size_t i = 0; i < read_.fields.size(); ++i) {
      const csv::CellValue value = values != nullptr ? (*values)[i] : csv::CellValue{};
      const u64 word =
          value.text.empty() ? value.word : gx_text_ref(text_at + text.size(), static_cast<u32>(value.text.size()));
      patches.insert(patches.end(), {u64{value.is_valid}, word});
      text += value.text;
    }
  }
  if (patches.empty()) return false;

  text.resize(round_up(text.size(), sizeof(u64)));
  const std::span<char> outbox = channel_.outbox.reserve(text.size() + patches.size() * sizeof(u64));
  std::memcpy(outbox.data() + text.copy(outbox.data(), text.size()), patches.data(), patches.size() * sizeof(u64));
  channel_.allocate(outbox.size());
  channel_.upload(channel_.work(), text_at, outbox.data(), outbox.size());
  const u64 count = patches.size() / (1 + columns);
  channel_.queue().launch(stage_.library->patch_rows, count,
                          {channel_.work(), text_at + text.size(), count, columns, slab.offset, slab.stride});
  return true;
}

}  // namespace graphynx::gpu
