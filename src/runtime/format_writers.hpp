#pragma once

#include <functional>

#include "columns/vector.hpp"
#include "graph/nodes.hpp"

// Turns the rows of a write step into the bytes of its format.
namespace graphynx {

// Some rows of one file.
struct EncodedRows {
  // Of its partition, or empty.
  std::string folder;
  std::size_t rows = 0;
  // A format has them as bytes, or else as they are.
  std::string bytes = {};
  Table table = {};
  // The text of CSV whose bytes are compressed.
  std::string text = {};
};

// Any thread may call it. `columns` says where the write's are in the table.
EncodedRows encode(const Write& write, const Chunk& table, std::span<const std::size_t> columns);

// One file. It is given its rows in order.
class FormatWriter {
 public:
  using Sink = std::function<void(std::string_view)>;

  virtual ~FormatWriter() = default;
  virtual void add(const EncodedRows& encoded) = 0;
  // Rows that wait for more, and a way to have them written now.
  virtual std::size_t held_bytes() const { return 0; }
  virtual void flush() {}
  virtual void finish() = 0;
};

std::unique_ptr<FormatWriter> make_format_writer(const Write& write, unsigned threads, FormatWriter::Sink sink);

}  // namespace graphynx
