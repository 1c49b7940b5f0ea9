#include "operators/aggregate/fragments.hpp"

#include <algorithm>

#include "operators/aggregate/group_states.hpp"
#include "operators/partitioning.hpp"

// A fragment starts with two words: its count, and whether it has groups. Groups follow as their entries. Rows follow
// as each StoredArray in turn. An array starts with its Packing, and fills whole words. References to text count from
// the fragment's first byte.
namespace graphynx {
namespace {

constexpr std::size_t head_words = 2;
constexpr std::size_t block_rows = GroupBlock::most_rows;
constexpr std::size_t most_prefetched_words = 512;
// More rows would leave the cache while they wait.
constexpr std::size_t most_buffered_rows = std::size_t{32} << 10;

std::size_t words_for(std::size_t bytes) { return (bytes + sizeof(u64) - 1) / sizeof(u64); }
u64 seed_of(HashSplit split) { return gx_hash(1, split.level); }

std::vector<StoredArray> stored_arrays(const GroupLayout& layout) {
  std::vector<StoredArray> stored;
  const auto count = static_cast<u32>(layout.arguments.size());
  for (u32 i = 0; i < count; ++i) {
    if (layout.arguments[i].original == i && !layout.arguments[i].constant)
      stored.push_back({i, layout.arguments[i].kind});
  }
  if (layout.needs_positions) stored.push_back({count, Kind::i64});
  return stored;
}

template <class From, class Index, class To>
void gather(const From* __restrict from, std::span<const Index> rows, To* __restrict to) {
#pragma GCC unroll 8
  for (std::size_t i = 0; i < rows.size(); ++i) to[i] = static_cast<To>(in_register(from[rows[i]]));
}

// An array keeps only as many low bytes of its elements as differ among them: none, 1 for flags, 4 or 8.
struct Packing {
  u64 width;
  // An element, for the other bytes.
  u64 common;

  std::size_t words(std::size_t rows) const { return sizeof(Packing) / sizeof(u64) + words_for(rows * width); }
};

template <class T>
Packing packing_of(const T* elements, std::size_t count) {
  T varying = 0;
  for (std::size_t i = 0; i < count; ++i) varying |= elements[i] ^ elements[0];
  if (varying == 0) return {0, elements[0]};
  return {u64{varying} >> 32 == 0 ? std::min(sizeof(T), sizeof(u32)) : sizeof(T), elements[0]};
}

void fill_block(Kind kind, u64 element, std::size_t rows, u64* block) {
  kind == Kind::flag ? void(std::memset(block, static_cast<int>(element), rows))
                     : void(std::fill_n(block, rows, element));
}

// Returns some elements of a packed array, which may be in `block`.
const u64* unpack(const u64* array, Kind kind, std::size_t first, std::size_t rows, u64* __restrict block) {
  const auto [width, common] = load_unaligned<Packing>(array);
  const u64* const elements = array + Packing{width, common}.words(first);
  if (width == 0) {
    fill_block(kind, common, rows, block);
  } else if (width == sizeof(u32)) {
    const u8* const halves = reinterpret_cast<const u8*>(elements);
    for (std::size_t i = 0; i < rows; ++i)
      block[i] = (common >> 32 << 32) | load_unaligned<u32>(halves + i * sizeof(u32));
  } else {
    return elements;
  }
  return block;
}

// Lays out the fragments of some records, which are rows or groups, and fills them an array at a time.
class FragmentWriter {
 public:
  FragmentWriter(std::span<const u32> hashes, HashSplit split)
      : partition_of_(partitions_of(hashes, split)),
        grouping_(partition_of_.view(), split.partitions()),
        places_(split.partitions()) {
    made_.records = hashes.size();
    for (const u32 record : records_of(0)) made_.sampled_hashes.push_back(hashes[record] << split.bits);
  }

  // The reference of each record is `stride` words after the one before.
  void count_text(const u64* references, std::size_t stride) {
    for (std::size_t i = 0; i < made_.records; ++i)
      places_[partition_of_[i]].text_end += references[i * stride] & GX_MAX_TEXT_SIZE;
  }

  template <class WordsOf>
  void allocate(bool has_groups, const WordsOf& words_of) {
    made_.starts.assign(places_.size() + 1, 0);
    for (std::size_t i = 0; i < places_.size(); ++i) {
      const std::size_t count = records_of(i).size();
      const std::size_t text_bytes = places_[i].text_end;
      made_.text_bytes += text_bytes;
      const std::size_t fixed_words = count != 0 ? head_words + words_of(count) : 0;
      places_[i].text_end = fixed_words * sizeof(u64);
      const std::size_t text_words = text_bytes != 0 ? words_for(text_bytes + text_copy_step) : 0;
      made_.starts[i + 1] = static_cast<u32>(made_.starts[i] + fixed_words + text_words);
    }
    VectorBuilder builder(DType::u64, 1, made_.starts.back());
    u64* const words = builder.extend<u64>(made_.starts.back());
    made_.words = {{builder.finish()}, made_.starts.back()};
    for (std::size_t i = 0; i < places_.size(); ++i) places_[i].start = places_[i].next = words + made_.starts[i];
    append([&](std::span<const u32> records, u64* head) {
      head[0] = records.size();
      head[1] = has_groups ? 1 : 0;
      return head_words;
    });
  }

  // Calls `write` with the records of each fragment and the place for them. It returns how many words it has filled.
  template <class Write>
  void append(const Write& write) {
    for (std::size_t i = 0, words = 0; i < places_.size(); ++i) {
      Place& place = places_[i];
      if (records_of(i).empty()) continue;
      // The writes are too short for the processor to see them coming.
      const u64* const ahead = places_[std::min(i + 2, places_.size() - 1)].next;
      for (std::size_t word = 0; word < std::min(words, most_prefetched_words) + 8; word += 8)
        __builtin_prefetch(ahead + word, 1, 2);
      place.last = place.next;
      words = write(records_of(i), place.next);
      place.next += words;
    }
  }

  // Copies the text of references that were appended last, and has them refer to the copies.
  void copy_text(std::size_t offset, std::size_t stride, const u8* bytes) {
    for (Place& place : places_) {
      u8* const start = reinterpret_cast<u8*>(place.start);
      u64 end = place.text_end;
      for (u64 *entry = place.last, *const last = place.next; entry != nullptr && entry != last; entry += stride) {
        const GxText text = gx_text_at(bytes, entry[offset]);
        entry[offset] = gx_text_ref(end, text.n);
        if (text.n != 0) copy_in_steps(start + end, text);
        end += text.n;
      }
      place.text_end = end;
    }
  }

  Fragments finish(u64 first_position) && {
    made_.first_position = first_position;
    return std::move(made_);
  }

 private:
  struct Place {
    u64* start;
    u64* last;
    u64* next;
    u64 text_end;
  };

  static Buffer<u16> partitions_of(std::span<const u32> hashes, HashSplit split) {
    Buffer<u16> partitions(hashes.size());
    std::ranges::transform(hashes, partitions.data(), [&](u32 hash) { return hash >> (32 - split.bits); });
    return partitions;
  }

  std::span<const u32> records_of(std::size_t partition) const {
    return {grouping_.order.data() + grouping_.starts[partition],
            grouping_.order.data() + grouping_.starts[partition + 1]};
  }

  Buffer<u16> partition_of_;
  Grouping grouping_;
  std::vector<Place> places_;
  Fragments made_{};
};

}  // namespace

Fragments split_groups(const GroupLayout& layout, const PartialGroups& groups, HashSplit split) {
  const std::size_t stride = layout.stride();
  const u64* const entries = groups.entries.data();
  const Buffer<u32> hashes(groups.entries.size() / stride);
  for (std::size_t i = 0; i < hashes.size(); ++i)
    hashes[i] = hash_key(entries + i * stride, layout.shape.words, seed_of(split));
  std::vector<u32> references;
  for (u32 word = layout.shape.words; word < layout.key_words(); ++word) references.push_back(word);
  for (const u32 offset : layout.text_offsets) references.push_back(layout.key_words() + offset);

  FragmentWriter writer(hashes.view(), split);
  for (const u32 word : references) writer.count_text(entries + word, stride);
  writer.allocate(true, [&](std::size_t count) { return count * stride; });
  writer.append([&](std::span<const u32> some, u64* to) {
    for (const u32 group : some) to = std::copy_n(entries + group * stride, stride, to);
    return some.size() * stride;
  });
  for (const u32 word : references) writer.copy_text(word, stride, groups.bytes);
  return std::move(writer).finish(layout.first_position(entries));
}

RowBuffer::RowBuffer(const GroupLayout& layout, HashSplit split, std::size_t most_bytes)
    : layout_(layout), split_(split), most_bytes_(most_bytes) {
  for (const StoredArray& stored : stored_arrays(layout)) {
    arrays_.push_back({stored, {}});
    row_bytes_ += stored.kind == Kind::flag ? 1 : sizeof(u64);
  }
  most_rows_ = std::min(most_buffered_rows, most_bytes / (row_bytes_ + 1) + 1);
  const std::size_t room = most_rows_ + block_rows;
  for (Array& array : arrays_) array.memory.reserve(array.kind == Kind::flag ? words_for(room) : room);
  hashes_.reserve(room);
}

void RowBuffer::add_texts(Array& array, const GroupBlock& block, std::span<const u16> rows) {
  u64* const references = &array.memory[rows_];
  const GxText* const texts = block.array<GxText>(array.argument);
  // The text of a key is needed only where its word is a hash.
  const bool is_only_a_key =
      array.argument < layout_.key_words() &&
      std::ranges::count(layout_.arguments, array.argument, &GroupLayout::Argument::original) == 1;
  const u64* const keys = is_only_a_key ? block.array<u64>(array.argument - layout_.shape.words) : nullptr;
  if (is_only_a_key && !has_hashed_text(keys, block.rows)) return void(std::fill_n(references, rows.size(), 0));
  array.has_text = true;
  for (std::size_t i = 0; i < rows.size(); ++i)
    references[i] = !is_only_a_key || gx_key_is_hashed(keys[rows[i]]) ? texts_.add(texts[rows[i]]) : 0;
}

void RowBuffer::add(const GroupBlock& block, std::span<const u16> rows) {
  const auto append = [&]<class T>(const T* from, T* to) {
    rows.size() == block.rows ? void(std::copy_n(from, rows.size(), to + rows_)) : gather(from, rows, to + rows_);
  };
  u32 hashes[block_rows];
  hash_block(block, layout_.shape.words, seed_of(split_), hashes);
  append(hashes, hashes_.data());
  if (rows_ == 0) first_position_ = block.first_position;
  for (Array& array : arrays_) {
    if (array.argument == layout_.arguments.size()) {
      std::ranges::transform(rows, &array.memory[rows_],
                             [first = block.first_position](u16 row) { return first + row; });
    } else if (array.kind == Kind::text) {
      add_texts(array, block, rows);
    } else if (array.kind == Kind::flag) {
      append(block.array<u8>(array.argument), array.flags());
    } else {
      append(block.array<u64>(array.argument), array.memory.data());
    }
  }
  rows_ += rows.size();
}

Fragments RowBuffer::split() {
  const std::size_t rows = std::exchange(rows_, 0);
  FragmentWriter writer({hashes_.data(), rows}, split_);
  std::vector<Packing> packings;
  for (const Array& array : arrays_) {
    if (array.has_text) writer.count_text(array.memory.data(), 1);
    const Packing packing =
        array.kind == Kind::flag ? packing_of(array.flags(), rows) : packing_of(array.memory.data(), rows);
    packings.push_back(array.has_text ? Packing{sizeof(u64), 0} : packing);
  }
  writer.allocate(false, [&](std::size_t count) {
    std::size_t words = 0;
    for (const Packing& packing : packings) words += packing.words(count);
    return words;
  });
  for (std::size_t i = 0; i < arrays_.size(); ++i) {
    const Packing packing = packings[i];
    Array& array = arrays_[i];
    writer.append([&](std::span<const u32> /*rows*/, u64* to) {
      std::memcpy(to, &packing, sizeof packing);
      return packing.words(0);
    });
    writer.append([&](std::span<const u32> some, u64* to) {
      if (packing.width == sizeof(u8)) gather(array.flags(), some, reinterpret_cast<u8*>(to));
      if (packing.width == sizeof(u32)) gather(array.memory.data(), some, reinterpret_cast<u32*>(to));
      if (packing.width == sizeof(u64)) gather(array.memory.data(), some, to);
      return words_for(some.size() * packing.width);
    });
    if (std::exchange(array.has_text, false)) writer.copy_text(0, 1, texts_.data());
  }
  texts_.clear();
  return std::move(writer).finish(first_position_);
}

FragmentReader::FragmentReader(const GroupLayout& layout)
    : layout_(layout), stored_(stored_arrays(layout)), arrays_(layout.arguments.size() + 1), blocks_(arrays_.size()) {
  for (const StoredArray& array : stored_)
    blocks_[array.argument].reserve(array.kind == Kind::text ? words_for(block_rows * sizeof(GxText)) : block_rows);
  for (std::size_t i = 0; i < layout.arguments.size(); ++i) {
    const auto& [kind, original, constant] = layout.arguments[i];
    if (original != i || !constant) continue;
    fill_block(kind, *constant, block_rows, blocks_[i].reserve(block_rows));
    arrays_[i] = blocks_[i].data();
  }
}

void FragmentReader::add_to(GroupTable& table, const u64* fragment) {
  const std::size_t count = fragment[0];
  const u64* const body = fragment + head_words;
  const u8* const bytes = reinterpret_cast<const u8*>(fragment);
  if (fragment[1] != 0) return merge_groups(table, {{body, count * layout_.stride()}, bytes});
  for (std::size_t first = 0; first < count; first += block_rows) {
    const std::size_t rows = std::min(block_rows, count - first);
    for (const u64* next = body; const auto [argument, kind] : stored_) {
      const u64* const array = std::exchange(next, next + load_unaligned<Packing>(next).words(count));
      u64* const block = blocks_[argument].data();
      if (kind != Kind::text) {
        arrays_[argument] = unpack(array, kind, first, rows, block);
        continue;
      }
      u64 scratch[block_rows];
      const u64* const references = unpack(array, kind, first, rows, scratch);
      std::transform(references, references + rows, reinterpret_cast<GxText*>(block),
                     [bytes](u64 reference) { return gx_text_at(bytes, reference); });
      arrays_[argument] = block;
    }
    for (std::size_t i = 0; i < layout_.arguments.size(); ++i) arrays_[i] = arrays_[layout_.arguments[i].original];
    add_rows(table, {arrays_.data(), rows, all_alive(), static_cast<const u64*>(arrays_.back())});
  }
}

}  // namespace graphynx
