#pragma once

#include <graphynx/table.hpp>

namespace graphynx::npy {

// A null becomes NaN or NaT. In any other type it throws DataError.
std::string encode_rows(const Schema& fields, const Table& table, std::span<const std::size_t> columns);

}  // namespace graphynx::npy
