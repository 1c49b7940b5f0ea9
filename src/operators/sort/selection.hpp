#pragma once

#include "operators/resources.hpp"
#include "operators/sort/partition_view.hpp"

// Finding the values that a sort would put at some places, without that sort. The places rise, and are all different.
namespace graphynx {

// Moves the words so that those at the places are right.
void select_words(std::span<u64> words, std::span<const u64> places);

// For any number of rows of one column with no nulls, within the budget. Gives a row for each place: its text, or else
// the rank of its value as a u64.
Vector select_values(const PartitionView& values, std::span<const u64> places, const Resources& resources);

}  // namespace graphynx
