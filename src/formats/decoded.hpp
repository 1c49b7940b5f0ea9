#pragma once

#include <graphynx/backend.hpp>
#include <map>

#include "columns/vector.hpp"
#include "graph/source.hpp"

// Reading the formats that the host turns into columns.
namespace graphynx {

class DecodedBatch {
 public:
  struct Record {
    // For a file that has no lines, the number of the row.
    u64 line;
    std::string raw;
  };

  virtual ~DecodedBatch() = default;
  // Of any of its rows, bad or not.
  virtual Record record_at(u64 origin) const = 0;

  // Without the bad ones.
  Chunk rows;
  std::vector<BadRow> bad_rows;
  // Above every origin in it.
  u64 end_origin = 0;
  u64 lines_skipped = 0;
  u64 bytes = 0;
  u64 stored_bytes = 0;
};

struct DecodeRequest {
  static constexpr u32 origin = ~u32{0};

  const Source& source;
  // Of the source's columns, or `origin`, in the order wanted.
  std::vector<u32> positions;
  u32 step;
  u32 first_origin_id;
  std::size_t batch_bytes;
  FileRange range = {};
  unsigned threads = 1;
};

// Many threads may call it at once.
class Decoder {
 public:
  virtual ~Decoder() = default;
  // Null at the end. `sequence` is set before anything can throw.
  virtual std::unique_ptr<DecodedBatch> next(u64& sequence) = 0;
};

std::unique_ptr<Decoder> make_decoder(DecodeRequest request);

// The first fault of each bad row, by its place in the batch.
using BadPlaces = std::map<std::size_t, BadRow>;

// A column that the file has no values for: what its folders say, or null. Every row is bad if that does not fit.
Column constant_column(const DecodeRequest& request, const SourceFile& file, u32 position, std::size_t rows,
                       BadPlaces& bad);
BadRow bad_cell(u32 step, const SourceColumn& column, std::string_view value, std::string hint);
Chunk without_rows(const Chunk& table, const BadPlaces& bad);

}  // namespace graphynx
