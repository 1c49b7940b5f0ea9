#include "operators/by_key/row_sequence.hpp"

#include <algorithm>
#include <forward_list>

namespace graphynx {

void cut_evenly(RowRange range, std::size_t most_rows, std::vector<RowRange>& parts) {
  const auto [first, count] = range;
  for (std::size_t cut = 0, cuts = (count + most_rows - 1) / most_rows; cut < cuts; ++cut)
    parts.push_back({first + count * cut / cuts, count * (cut + 1) / cuts - count * cut / cuts});
}

struct RowSequence::Source {
  struct Piece {
    u64 first = 0;
    // Null if the piece is on disk.
    const Chunk* held = nullptr;
    // Where it starts in that chunk, or else in its fragment.
    std::size_t offset = 0;
    std::size_t part = 0;
    std::size_t row_bytes = 0;
  };

  void add(Piece piece, std::size_t count) {
    if (count == 0) return;
    piece.first = pieces.back().first;
    pieces.back() = piece;
    pieces.push_back({piece.first + count});
    bytes += count * piece.row_bytes;
    row_bytes = std::max(row_bytes, piece.row_bytes);
  }

  // Most ranges that are read together start in the piece after the last one's, so `hint` is tried first.
  const Piece* piece_of(u64 row, const Piece* hint) const {
    if (hint->first <= row && hint != &pieces.back() && row < hint[1].first) return hint;
    return &*std::ranges::upper_bound(pieces, row, {}, &Piece::first) - 1;
  }

  // Calls `visit` with each piece that has rows of a range, and with those rows as its `offset` counts them.
  template <class Visit>
  void visit_pieces(std::span<const RowRange> ranges, const Visit& visit) const {
    const Piece* piece = pieces.data();
    for (const auto [first, count] : ranges) {
      for (u64 row = first; row < first + count; ++piece) {
        piece = piece_of(row, piece);
        const RowRange some{piece->offset + row - piece->first, std::min(first + count, piece[1].first) - row};
        row += some.count;
        visit(*piece, some);
      }
    }
  }

  // Only those columns of the chunk are sure to have rows. Each call to the system costs as much as some kilobytes do.
  Chunk load(const Piece& piece, std::span<const SourceColumn> columns, RowRange range) const {
    const std::size_t rows = store->starts_of(piece.part)[partition + 1] - store->starts_of(piece.part)[partition];
    const std::size_t wanted_bytes = range.count * piece.row_bytes * columns.size() / whole.columns.size();
    if (rows * piece.row_bytes <= wanted_bytes + std::min(columns.size() * (16 << 10), 8 * wanted_bytes))
      return store->fragment(piece.part, partition).slice(range.first, range.count);
    Chunk chunk{whole.columns, range.count};
    for (const SourceColumn& column : columns)
      chunk.columns[column.place] = store->read(piece.part, partition, column.place, range.first, range.count);
    return chunk;
  }

  // Calls `give` with the vector of each column.
  template <class Give>
  void read(std::span<const SourceColumn> columns, std::span<const RowRange> ranges, const Give& give) const {
    std::forward_list<Chunk> loaded;
    std::vector<ChunkRange> parts;
    parts.reserve(ranges.size());
    visit_pieces(ranges, [&](const Piece& piece, RowRange some) {
      parts.push_back(piece.held != nullptr
                          ? ChunkRange{piece.held, some.first, some.count}
                          : ChunkRange{&loaded.emplace_front(load(piece, columns, some)), 0, some.count});
    });
    for (const SourceColumn& column : columns) {
      const Vector& like = whole.columns[column.place];
      give(parts.empty() ? Vector(like.dtype, like.width) : concatenate(parts, column.place));
    }
  }

  // Has the rows if there is no store, and else only the columns.
  Chunk whole;
  std::shared_ptr<const RowStore> store;
  std::size_t partition = 0;
  // The last has no rows, and marks the end.
  std::vector<Piece> pieces{1};
  u64 bytes = 0;
  std::size_t row_bytes = 1;
  // Of a slice: what its pieces point into.
  std::shared_ptr<const Source> parent = {};
};

RowSequence::RowSequence(std::shared_ptr<const Source> source) {
  columns_.reserve(source->whole.columns.size());
  for (std::size_t place = 0; place < source->whole.columns.size(); ++place) columns_.push_back({source, place});
  sources_.push_back(std::move(source));
}

RowSequence::RowSequence(Chunk rows)
    : RowSequence([&] {
        auto source = std::make_shared<Source>();
        const Chunk& whole = source->whole = std::move(rows);
        source->add({.held = &whole, .row_bytes = size_in_bytes(whole) / (whole.rows + 1) + 1}, whole.rows);
        return source;
      }()) {}

RowSequence::RowSequence(std::shared_ptr<const RowStore> store, std::size_t partition)
    : RowSequence([&] {
        auto source = std::make_shared<Source>(store->shape(), store, partition);
        for (std::size_t part = 0; part < store->size(); ++part) {
          const std::span<const u32> starts = store->starts_of(part);
          const Chunk* const held = store->held(part);
          source->add(
              {0, held, held != nullptr ? starts[partition] : 0, part, store->bytes_of(part) / starts.back() + 1},
              starts[partition + 1] - starts[partition]);
        }
        return source;
      }()) {}

u64 RowSequence::rows() const { return sources_[0]->pieces.back().first; }

u64 RowSequence::bytes() const {
  u64 bytes = 0;
  for (const auto& source : sources_) bytes += source->bytes;
  return bytes;
}

std::size_t RowSequence::row_bytes() const {
  std::size_t bytes = 0;
  for (const auto& source : sources_) bytes += source->row_bytes;
  return bytes;
}

RowSequence RowSequence::pick(std::span<const std::size_t> places) const {
  RowSequence picked = *this;
  picked.columns_.clear();
  for (const std::size_t place : places) picked.columns_.push_back(columns_[place]);
  return picked;
}

RowSequence RowSequence::pick(std::size_t first, std::size_t count) const {
  RowSequence picked = *this;
  const std::span<const SourceColumn> some = std::span(columns_).subspan(first, count);
  picked.columns_.assign(some.begin(), some.end());
  return picked;
}

RowSequence RowSequence::slice(RowRange range) const {
  RowSequence sliced = *this;
  for (std::shared_ptr<const Source>& source : sliced.sources_) {
    const auto part = std::make_shared<Source>(source->whole, source->store, source->partition);
    part->parent = source;
    source->visit_pieces({&range, 1}, [&](Source::Piece piece, RowRange some) {
      piece.offset = some.first;
      part->add(piece, some.count);
    });
    for (SourceColumn& column : sliced.columns_) column.source = column.source == source ? part : column.source;
    source = part;
  }
  return sliced;
}

void RowSequence::add_columns(const RowSequence& other) {
  sources_.insert(sources_.end(), other.sources_.begin(), other.sources_.end());
  columns_.insert(columns_.end(), other.columns_.begin(), other.columns_.end());
}

Vector RowSequence::read(std::size_t column, u64 first, std::size_t count) const {
  const RowRange range{first, count};
  std::optional<Vector> rows;
  columns_[column].source->read({&columns_[column], 1}, {&range, 1}, [&](Vector read) { rows = std::move(read); });
  return std::move(*rows);
}

Chunk RowSequence::read(u64 first, std::size_t count) const {
  const RowRange range{first, count};
  return read({&range, 1});
}

Chunk RowSequence::read(std::span<const RowRange> ranges) const {
  Chunk chunk;
  for (const RowRange& range : ranges) chunk.rows += range.count;
  chunk.columns.reserve(columns_.size());
  for (auto first = columns_.begin(); first != columns_.end();) {
    const auto end =
        std::find_if(first, columns_.end(), [&](const auto& each) { return each.source != first->source; });
    first->source->read({first, end}, ranges, [&](Vector read) { chunk.columns.push_back(std::move(read)); });
    first = end;
  }
  return chunk;
}

Vector RowSequence::take(std::size_t column, std::span<const i64> rows) const {
  // A negative number is huge when it is unsigned.
  u64 least = ~u64{0};
  i64 greatest = -1;
  for (const i64 row : rows) {
    least = std::min(least, static_cast<u64>(row));
    greatest = std::max(greatest, row);
  }
  const u64 first = greatest < 0 ? 0 : least;
  const u64 count = static_cast<u64>(greatest + 1) - first;
  const Source& source = *columns_[column].source;
  const bool is_dense = count <= 4 * rows.size() || count * source.row_bytes <= (64 << 10);
  if (!is_dense && source.store != nullptr) {
    const Chunk halves[] = {{{take(column, rows.first(rows.size() / 2))}, rows.size() / 2},
                            {{take(column, rows.subspan(rows.size() / 2))}, rows.size() - rows.size() / 2}};
    return concatenate(halves).columns[0];
  }
  const Buffer<u32> places(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i)
    places[i] = static_cast<u32>(rows[i] - static_cast<i64>(first)) | static_cast<u32>(rows[i] >> 63);
  return take_or_null(read(column, first, count), places.view());
}

std::vector<RowRange> RowSequence::runs(std::size_t most_rows, std::size_t most_bytes) const {
  const std::vector<Source::Piece>& pieces = sources_[0]->pieces;
  const std::size_t other_bytes = row_bytes() - sources_[0]->row_bytes;
  std::vector<RowRange> runs;
  for (std::size_t i = 0, bytes = 0; i + 1 < pieces.size(); ++i) {
    const std::size_t count = pieces[i + 1].first - pieces[i].first;
    const std::size_t width = pieces[i].row_bytes + other_bytes;
    if (!runs.empty() && runs.back().count + count <= most_rows && bytes + count * width <= most_bytes) {
      runs.back().count += count;
      bytes += count * width;
      continue;
    }
    cut_evenly({pieces[i].first, count}, std::clamp<std::size_t>(most_bytes / width, 1, most_rows), runs);
    bytes = runs.back().count * width;
  }
  return runs;
}

RowSequence collect_rows(Chunk shape, const SpillSettings& settings, const std::function<void(const Emit&)>& produce) {
  const auto store = std::make_shared<RowStore>(std::move(shape), settings);
  produce([&](u64 first, Chunk rows) { store->add({first}, std::move(rows)); });
  store->seal();
  return RowSequence(store);
}

}  // namespace graphynx
