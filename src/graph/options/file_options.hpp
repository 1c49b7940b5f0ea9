#pragma once

#include <graphynx/file_options.hpp>

#include "graph/options/item.hpp"

// The options of `read` and `write`.
namespace graphynx::pipeline {

inline const std::vector<std::string> date_order_names{"day_first", "month_first", "year_first"};
inline const std::vector<std::string> column_policy_names{"same", "all", "common"};
inline const std::vector<std::string> format_names{"csv", "json", "jsonl", "parquet", "arrow", "npy"};

// As `StepForm::keys`.
inline constexpr std::string_view read_keys =
    "path rejects schema types all_text nulls decimal date_order encoding delimiter trim quote escape comment "
    "max_record_bytes skip header names trailing_delimiter short_rows empty_rows total_row repeated_header columns "
    "folder_columns format records fixed fitted_spelling";
inline constexpr std::string_view write_keys =
    "path delimiter header spreadsheet partition_by format compression existing";

// Relative paths start at `folder`.
ReadOptions read_options_of(const Item& step, const std::filesystem::path& folder, ReadSchemaFile read_schema_file);
WriteOptions write_options_of(const Item& step);

DType type_named_by(const Item& item);
// `f32`, `f32[4]` or `text[]`
TensorType column_type_of(const Item& item);
Schema columns_in(const Item& map);

// A step takes its path alone, or among options.
inline const Item& path_item(const Item& step) { return step.or_at("path"); }
// `path`, as written in `item`, as a path from the working directory.
std::filesystem::path resolve_path(const std::filesystem::path& path, const Item& item,
                                   const std::filesystem::path& folder);
std::filesystem::path path_named_by(const Item& item, const std::filesystem::path& folder);

}  // namespace graphynx::pipeline
