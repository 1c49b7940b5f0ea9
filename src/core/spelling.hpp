#pragma once

#include <optional>

#include "core/words.hpp"

// Values to text and back.
namespace graphynx {

// See GX_GUESSED and its siblings.
enum class Latitude : u8 { guessed, relied_on, declared };

// The GX_CELL code of a dtype other than f16 and bf16.
u32 cell_code(const DType& type);

// Blanks around the value are ignored. Empty if the text does not spell a value of that type.
std::optional<u64> parse_word(const DType& type, std::string_view text, Latitude latitude);

inline constexpr std::size_t max_spelling_size = 32;

// Returns the end of the text. It needs room for `max_spelling_size` bytes, however short that is.
char* spell_word(DType::Id type, u64 word, char* out);

// For messages: text is quoted.
std::string describe(const DType& type, const Scalar& value);
std::string describe(const Column& column, std::size_t row);

}  // namespace graphynx
