#pragma once

#include <unordered_map>

#include "formats/decoding.hpp"
#include "formats/json/piece.hpp"

namespace graphynx::json {

// The dotted names that records may have. Each has its place among the request's positions, or `Shapes::unread`.
using Targets = std::unordered_map<std::string, u32>;
Targets targets_of(const ScanRequest& request);

// A row for each of some records of a piece, bad or not. Throws TypeGuessFailed.
Chunk decode_records(const ScanRequest& request, const Targets& targets, const Piece& piece,
                     std::span<const Piece::Record> records, BadPlaces& bad);

}  // namespace graphynx::json
