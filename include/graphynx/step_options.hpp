#pragma once

#include <graphynx/types.hpp>

namespace graphynx {

/// Pairs whose order matters: `{{"total", "price * qty"}, ...}`.
using NamedList = std::vector<std::pair<std::string, std::string>>;

enum class JoinKind : std::uint8_t {
  inner,
  left,
  right,
  full,
  /// The left rows that have a match, or that have none. They gain no columns.
  semi,
  anti,
  /// Each left row, with the one right row of its key that is nearest in `AsOfOptions::on`.
  asof,
};

struct AsOfOptions {
  /// A number, date or timestamp that both sides have, unless the right side's is named too.
  std::string on = {};
  std::string right_on = {};
  /// The first right row at or after the left one, and not the last at or before it.
  bool forward = false;
  /// An equal value is no match.
  bool strict = false;
  /// The largest distance that matches: a number, or a span such as "2 hours".
  std::string tolerance = {};
};

struct JoinOptions {
  /// Columns of the left side, which the right side has too unless `right_key` is given. A null key matches nothing.
  std::vector<std::string> key;
  JoinKind how = JoinKind::inner;
  /// Added to right-hand names that clash. Without it a clash is an error.
  std::string suffix = {};
  /// Stop the run if a key appears twice on the right.
  bool many_to_one = false;
  std::vector<std::string> right_key = {};
  AsOfOptions asof = {};
};

/// Which of the rows that have the same key.
enum class Keep : std::uint8_t { first, last };

/// Give one of `fraction` and `rows`. A seed picks the same rows on every device and in every version.
struct SampleOptions {
  std::optional<double> fraction = {};
  std::optional<std::uint64_t> rows = {};
  std::uint64_t seed = 0;
};

struct WindowOptions {
  /// As for `select` and `sort`. With no order, rows are in that of the input.
  std::vector<std::string> by = {};
  std::vector<std::string> order = {};
  /// What an aggregate takes: the last so many rows, or those within a span such as "30 days". With neither it takes
  /// all rows up to the current one, or all of the key if there is no `order`.
  std::optional<std::uint64_t> rows = {};
  std::string span = {};
  /// False leaves out the current row and, but for `rows`, those that are equal to it in `order`.
  bool current = true;
};

struct ExpectOptions {
  /// By name. A row for which a rule is not true is a bad row.
  NamedList rows = {};
  /// These stop the run: conditions over aggregates of all the rows, keys that must not repeat, and the largest share
  /// of the rows read that this step and those before it may reject.
  NamedList table = {};
  std::vector<std::string> unique = {};
  std::optional<double> max_rejected = {};
};

enum class Fitting : std::uint8_t {
  impute_mean,
  impute_median,
  impute_most_frequent,
  standardize,
  min_max,
  buckets,
  codes,
  one_hot
};

/// What becomes of a value that is not in the vocabulary.
enum class Unseen : std::uint8_t {
  reject,
  /// A null code, or a one-hot of zeros.
  ignore,
  /// The code, or the element, after the vocabulary's.
  other,
};

/// By column, spelt as in CSV: a fill value; a centre and a scale; the edges between buckets; or a vocabulary.
using Learned = std::vector<std::pair<std::string, std::vector<std::string>>>;

struct FitOptions {
  /// Of each result. `{}` stands for the name of its column.
  std::string name = "{}";
  std::size_t buckets = 5;
  /// These leave rare values out of the vocabulary. Then `unseen` is `other` unless given, and otherwise `reject`.
  std::uint64_t min_count = 1;
  std::optional<std::size_t> max_size = {};
  std::optional<Unseen> unseen = {};
  /// What an earlier fit found. It takes the place of the list of columns.
  std::optional<Learned> learned = {};
};

/// One entry of a tensor step: an expression, a selector such as `* exclude (id)`, a `one_hot` or a `padded` list.
struct TensorValue {
  TensorValue(std::string text) : expression(std::move(text)) {}
  TensorValue(const char* text) : expression(text) {}

  std::string expression;
  std::optional<std::vector<std::string>> categories;
  /// The count of elements, and the expression that fills the gaps.
  std::optional<std::pair<std::size_t, std::string>> padding;
};

/// One element per category: 1 where the expression equals it, else 0. Any other value gives all zeros.
GRAPHYNX_API TensorValue one_hot(std::string expression, std::vector<std::string> categories);

/// The first `size` elements of a list, with `fill` for those that are missing or null.
GRAPHYNX_API TensorValue padded(std::string list, std::size_t size, std::string fill = "0");

struct TensorOptions {
  DType dtype = DType::f32;
  /// A null becomes NaN (all zeros in a one-hot), not a bad row.
  bool nulls_as_nan = false;
};

enum class ModelRuntime : std::uint8_t {
  /// The graph's own operations if they cover all of the model, and otherwise the runtime of its format.
  automatic,
  native,
  onnxruntime,
  torch,
};

struct ModelOptions {
  /// The model's input name, then the column. An input left out takes the column of its own name.
  NamedList inputs = {};
  /// The model's output name, then the new column. If empty, every output is added under its own name.
  NamedList outputs = {};
  /// In place of `inputs`: the columns that make the model's one input, with nulls as missing values. An empty list
  /// stands for the names that the model has stored, which is what trees from XGBoost and LightGBM take unless told.
  std::optional<std::vector<std::string>> features = {};
  /// The features that were category columns of the data frame in training, where the model's file leaves doubt. With
  /// an empty list no categories are looked up, and you give the codes.
  std::optional<std::vector<std::string>> categorical = {};
  /// By input, the dims of one row, where the model leaves several open.
  std::vector<std::pair<std::string, std::vector<std::int64_t>>> shapes = {};
  ModelRuntime runtime = ModelRuntime::automatic;
  /// f16 or bf16 lets CUDA's libraries use that type for products and convolutions.
  DType precision = DType::f32;
  /// An execution provider of ONNX Runtime, such as "CUDA", and its options.
  std::string provider = {};
  NamedList provider_options = {};
  /// The rows of each call of a model that is not fused. 0 lets the device choose.
  std::size_t batch = 0;
  /// By column, all its categories in the order of training, where the model's file lacks them or has cut them short.
  std::vector<std::pair<std::string, std::vector<std::string>>> categories = {};
};

}  // namespace graphynx
