#pragma once

#include <functional>

#include "support/random.hpp"
#include "support/sheet.hpp"

// Inputs made from seeds.
namespace graphynx::test {

using Generator = std::function<Cell(Random& random, int row)>;

Sheet random_sheet(int seed, int rows, const std::vector<std::pair<std::string, Generator>>& columns);

Generator row_numbers();
Generator integers(int lowest, int highest);
// Multiples of 1/8, whose sums are exact.
Generator eighths(int lowest, int highest);
Generator one_of(Names choices);
Generator sometimes_null(Generator values);

// Keys that are easy to confuse: of every size around a machine word, and long ones that differ in a single byte.
Names confusable_keys();

}  // namespace graphynx::test
