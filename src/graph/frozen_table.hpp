#pragma once

#include "graph/stored_table.hpp"

// A table as the texts of `Frozen`. Fitted folders keep these, so the encoding must never change.
//
// A column's bytes are its width and then its rows. A row is the byte 0 for null, or else the byte 1 and a value: its
// elements as a `Column` stores them, or a length and then the UTF-8 of a text or the rows of a list. Widths and
// lengths take four bytes, and all numbers are little-endian.
namespace graphynx {

std::vector<std::string> encode_frozen_table(const Schema& columns, const Table& rows);
// A row comes again under each other spelling of its text in the `keys`, so that `1.0` finds the row of `1`, as it does
// in a vocabulary. Throws PipelineError if the texts are damaged.
std::shared_ptr<const StoredTable> decode_frozen_table(std::span<const std::string> texts,
                                                       const std::vector<std::string>& keys);

}  // namespace graphynx
