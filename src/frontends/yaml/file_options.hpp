#pragma once

#include <graphynx/file_options.hpp>

#include "frontends/yaml/item.hpp"

// The options of `read` and `write`.
namespace graphynx::pipeline {

inline const std::vector<std::string> date_order_names{"day_first", "month_first", "year_first"};
inline const std::vector<std::string> column_policy_names{"same", "all", "common"};
inline const std::vector<std::string> format_names{"csv", "json", "jsonl", "parquet", "arrow", "npy"};

std::vector<std::string> read_keys();
std::vector<std::string> write_keys();
// Relative paths start at `folder`.
ReadOptions read_options_of(const Item& step, const std::filesystem::path& folder);
WriteOptions write_options_of(const Item& step);

DType type_named_by(const Item& item);
// `f32`, `f32[4]` or `text[]`
TensorType column_type_of(const Item& item);
Schema columns_in(const Item& map);
std::filesystem::path path_named_by(const Item& item, const std::filesystem::path& folder);

}  // namespace graphynx::pipeline
