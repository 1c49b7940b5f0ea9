#pragma once

#include "expr/machine.hpp"

// Between instants and what the clocks of a zone show. A zone is a name, an offset such as `+09:00`, or empty for none.
namespace graphynx {

// Throws PipelineError unless it names a zone.
void require_zone(const std::string& zone);
// Whether its clocks show the instant itself.
bool is_utc(const std::string& zone);

Value to_clock(Assembler& code, Value instant, const std::string& zone);
// A time that came twice is the later instant, and one that was skipped keeps the offset from before.
Value from_clock(Assembler& code, Value clock, const std::string& zone);
// The same for one value. Empty if that is outside the calendar.
std::optional<u64> instant_of_clock(u64 clock, const std::string& zone);
// Likewise the other way.
std::optional<u64> clock_of_instant(u64 instant, const std::string& zone);

Value is_outside_calendar(Assembler& code, Value timestamp);

}  // namespace graphynx
