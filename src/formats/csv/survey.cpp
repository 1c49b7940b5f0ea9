#include <algorithm>
#include <map>

#include "base/buffer.hpp"
#include "base/stopping.hpp"
#include "base/threads.hpp"
#include "formats/csv/inference.hpp"
#include "formats/csv/piece_reader.hpp"

// Takes the type statistics of whole files, where a sample will not do.
namespace graphynx::csv {
namespace {

void add_piece(const Piece& piece, TypeStatistics& statistics) {
  std::vector<Cell> cells;
  auto odd = piece.odd.begin();
  for (std::size_t at = 0; at < piece.bytes.size();) {
    const bool is_odd = odd != piece.odd.end() && odd->offset == at;
    if (is_odd && odd->is_unclosed) {
      at += odd->size;
    } else {
      const std::string_view rest = piece.text().substr(at);
      at += scan_record(rest, true, piece.dialect(), &cells).size;
      statistics.add_record(*piece.file, rest, cells);
    }
    if (is_odd) ++odd;
  }
}

struct Survey {
  TypeStatistics cells;
  // By file.
  std::map<std::size_t, ByteCounts> bytes = {};
};

Survey survey(const Source& source, const FileRange& range, unsigned threads, const std::stop_token& stop) {
  PieceReader reader(source, files_in(source, range), {std::size_t{1} << 20});
  std::vector<Survey> parts(threads, {TypeStatistics(source)});
  const bool counts_cells = std::ranges::any_of(source.columns, has_open_spelling);
  on_threads(threads, [&](unsigned thread) {
    Buffer<char> buffer;
    const auto staging = [&](std::size_t bytes) { return std::span(buffer.reserve(bytes), bytes); };
    Piece piece;
    for (u64 sequence = 0; reader.next(piece, sequence, staging);) {
      throw_if_stopped(stop);
      if (piece.failure) std::rethrow_exception(piece.failure);
      if (counts_cells) add_piece(piece, parts[thread].cells);
      if (piece.file->is_encoding_open && piece.may_have_non_ascii)
        parts[thread].bytes[piece.file - source.files.data()].add(piece.text());
    }
  });
  for (const Survey& part : std::span(parts).subspan(1)) {
    parts[0].cells.merge(part.cells);
    for (const auto& [file, bytes] : part.bytes) parts[0].bytes[file].merge(bytes);
  }
  return std::move(parts[0]);
}

}  // namespace

std::string survey_files(Source source, const FileRange& range, unsigned threads, const std::stop_token& stop) {
  const Survey found = survey(source, range, threads, stop);
  Packer packed;
  packed.number(found.bytes.size());
  bool is_recoded = false;
  for (const auto& [index, bytes] : found.bytes) {
    SourceFile& file = source.files[index];
    file.encoding = bytes.encoding(file.name());
    is_recoded = is_recoded || !file.encoding.empty();
    packed.number(index);
    packed.array(file.encoding);
  }
  for (SourceFile& file : source.files) file.is_encoding_open = false;
  // Its numbers may hold no-break spaces and currency signs.
  if (is_recoded) {
    survey(source, range, threads, stop).cells.pack(packed);
  } else {
    found.cells.pack(packed);
  }
  return std::move(packed.bytes);
}

Source settle_types(Source source, std::span<const std::string> surveys) {
  TypeStatistics cells(source);
  for (const std::string& bytes : surveys) {
    Unpacker packed(bytes);
    for (u64 left = packed.number(); left != 0; --left) {
      SourceFile& file = source.files.at(packed.number());
      file.encoding = packed.text();
    }
    cells.merge(packed);
  }
  for (SourceFile& file : source.files) file.is_encoding_open = false;
  infer_types(cells, source);
  source.is_settled = true;
  return source;
}

bool may_change(const Source& source, const SourceColumn& column) {
  if (source.is_settled || !source.can_reread()) return false;
  if (column.is_ambiguous || std::ranges::any_of(source.files, &SourceFile::is_encoding_open)) return true;
  return column.type != DType::text && has_open_spelling(column) &&
         (column.strictness != TypeStrictness::declared || !column.style.is_sure || column.is_zone_open);
}

}  // namespace graphynx::csv
