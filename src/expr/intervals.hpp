#pragma once

#include "expr/syntax.hpp"

// An interval is no value. It is taken apart as it is parsed, so that only its sum with a date is bound.
namespace graphynx {

// Empty if the unit is not known.
std::optional<Syntax> interval_of(const Syntax& count, std::string_view unit);
// Of `1 day 2 hours`. Empty if it is not like that.
std::optional<Syntax> interval_spelt(std::string_view text);
// What an operator makes of an interval, if it takes one.
std::optional<Syntax> combine_intervals(std::string_view function, const Syntax& left, const Syntax& right);

}  // namespace graphynx
