#pragma once

#include <graphynx/table.hpp>

namespace graphynx::json {

// An object for each row, with the separator between them.
std::string encode_rows(const Schema& fields, const Table& table, std::span<const std::size_t> columns,
                        std::string_view separator);

}  // namespace graphynx::json
