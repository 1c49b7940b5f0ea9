#pragma once

#include <graphynx/types.hpp>

#include "io/file.hpp"

// The start of a .npy file: a Python dict that gives the type, the order and the shape of its array.
namespace graphynx::npy {

// The one field of a plain array, or one of those of a structured one.
struct Member {
  std::string name;
  // As NumPy writes it, such as `<f4`.
  std::string code;
  std::size_t width = 1;

  char kind() const { return code[1]; }
  // Of one element.
  std::size_t size() const;
};

struct Header {
  std::vector<Member> members;
  bool is_structured = false;
  bool is_column_major = false;
  std::vector<u64> shape;
  u64 data_offset = 0;
};

// Throws DataError.
Header read_header(const ReadableFile& file);

// Empty for a type that .npy cannot hold.
std::string code_of(const DType& type);
// One column is a plain array, and several are a structured one.
std::string header_bytes(const Schema& columns, u64 rows);
std::string array_header_bytes(const DType& type, std::span<const i64> dims);

}  // namespace graphynx::npy
