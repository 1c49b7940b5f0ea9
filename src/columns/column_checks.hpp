#pragma once

#include <graphynx/table.hpp>

// For columns that a caller has made. Each answer follows the column's name in a message, and is empty if all is well.
namespace graphynx {

// Of its type and its arrays.
std::string what_is_malformed(const Column& column, const Field& field, std::size_t rows);
// Of one value in a column that is not malformed.
std::string what_is_wrong_at(const Column& column, const Field& field, std::size_t row);
inline bool may_have_wrong_values(const Field& field) { return !field.nullable || field.type.dtype.is_variable(); }
// Of both.
std::string what_is_wrong(const Column& column, const Field& field, std::size_t rows);

}  // namespace graphynx
