#include "graph/model_ports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/errors.hpp"
#include "base/names.hpp"
#include "base/strings.hpp"
#include "expr/typing.hpp"

namespace graphynx {
namespace {

bool is_called(const LoadedModel& model, const std::string& stored, std::string column) {
  if (model.has_underscores_for_spaces) std::ranges::replace(column, ' ', '_');
  return column == stored;
}

// With the one dim that the model leaves open worked out from the width of a row.
std::optional<Shape> row_shape_of(const Shape& declared, i64 width) {
  std::vector<Dim> dims = declared.dims();
  for (Dim& dim : dims) dim = dim.is_fixed() ? dim : Dim::dynamic();
  dims.at(0) = 1;
  try {
    dims = Shape{1, width}.reshaped(Shape(std::move(dims))).dims();
  } catch (const PipelineError&) {
    return {};
  }
  dims[0] = Dim::rows();
  return Shape(std::move(dims));
}

}  // namespace

std::vector<std::string> columns_for_stored_features(const LoadedModel& model,
                                                     const std::vector<std::string>& columns) {
  if (model.feature_names.empty())
    throw PipelineError("the model has not stored the names of its features",
                        "list the columns in the order of training: `features: [a, b, c]`");
  std::vector<std::string> names = model.feature_names;
  if (!model.has_underscores_for_spaces) return names;
  const NameIndex index(columns);
  for (std::string& name : names) {
    if (index.find(name)) continue;
    const auto spaced =
        std::ranges::find_if(columns, [&](const std::string& each) { return is_called(model, name, each); });
    if (spaced != columns.end()) name = *spaced;
  }
  return names;
}

void check_features(const LoadedModel& model, const std::vector<std::string>& columns) {
  const std::vector<std::string>& stored = model.feature_names;
  if (!stored.empty() && columns.size() != stored.size())
    throw PipelineError(fmt::format("the model has {} features, but is given {}", stored.size(), columns.size()),
                        "it was trained on " + join(stored, ", "));
  for (std::size_t i = 0; i < stored.size(); ++i) {
    if (is_called(model, stored[i], columns[i])) continue;
    const auto elsewhere =
        std::ranges::find_if(stored, [&](const std::string& name) { return is_called(model, name, columns[i]); });
    if (elsewhere != stored.end())
      throw PipelineError(fmt::format("{} is given as feature {}, but the model was trained with it as feature {}",
                                      quote(columns[i]), i + 1, elsewhere - stored.begin() + 1),
                          "`features: auto` takes them by name");
  }
}

std::string as_identifier(std::string column) {
  std::ranges::replace_if(column, [](unsigned char byte) { return byte < 0x80 && std::isalnum(byte) == 0; }, '_');
  return !column.empty() && std::isdigit(static_cast<unsigned char>(column[0])) != 0 ? "_" + column : column;
}

TensorType type_at(const LoadedModel::Input& port, const std::string& column, const TensorType& held,
                   bool is_of_features) {
  const auto width = static_cast<i64>(held.row_width());
  const bool is_plain = held.shape.rank() == 1 && !is_of_features;
  const DType dtype = port.dtype.value_or(is_plain && held.dtype == DType::f64 ? DType::f32 : held.dtype);
  const Shape declared = port.shape.value_or(is_plain ? Shape{Dim::rows()} : Shape{Dim::rows(), width});
  if (declared.rank() == 0)
    throw PipelineError(fmt::format("the model's input {} has no dims", quote(port.name)), "it needs one for the rows");
  std::vector<Dim> shown = declared.dims();
  shown[0] = Dim::rows();
  const std::string mismatch =
      fmt::format("the model's input {} is {}, but the column {} is {}", quote(port.name),
                  TensorType{dtype, Shape(shown)}.to_string(), quote(column), held.to_string());
  const std::optional<Shape> shape = row_shape_of(declared, width);
  if (!shape) {
    const std::optional<i64> needed = Shape(std::vector<Dim>(shown.begin() + 1, shown.end())).element_count();
    if (needed && is_of_features)
      throw PipelineError(fmt::format("the model has {} features, but is given {}", *needed, width));
    throw PipelineError(
        mismatch,
        needed
            ? fmt::format("a `tensor` step must pack {} values for it, not {}; a one-hot counts one for each category",
                          *needed, width)
            : fmt::format("give the dims of a row, as in `shapes: {{{}: [3, 224, 224]}}`", port.name));
  }
  if (dtype != DType::text && width != 1 && !holds_all_values_of(dtype, held.dtype))
    throw PipelineError(mismatch, "give the tensor step `dtype: " + dtype.name() + "`");
  return {dtype, *shape};
}

std::vector<WantedOutput> wanted_outputs(const LoadedModel& model, const ModelOptions& options) {
  std::vector<WantedOutput> wanted;
  std::vector<std::string> known = model.outputs;
  for (const LoadedModel::Alias& alias : model.aliases) known.push_back(alias.name);
  const auto add = [&](const std::string& name, const std::string& column) {
    const auto withheld = std::ranges::find(model.withheld, name, &LoadedModel::Withheld::name);
    if (withheld != model.withheld.end())
      throw PipelineError(fmt::format("the model has no {}: {}", quote(name), withheld->reason), withheld->hint);
    if (!known.empty() && std::ranges::count(known, name) == 0)
      throw PipelineError("the model has no output " + quote(name), suggest(name, known, "model's outputs"));
    const auto alias = std::ranges::find(model.aliases, name, &LoadedModel::Alias::name);
    wanted.push_back({alias != model.aliases.end() ? *alias : LoadedModel::Alias{name, name}, column});
  };
  for (const auto& [name, column] : options.outputs) add(name, column);
  for (const std::string& own : wanted.empty() ? model.outputs : std::vector<std::string>()) {
    const std::string& name = model.better_names.contains(own) ? model.better_names.at(own) : own;
    add(name, name);
  }
  return wanted;
}

}  // namespace graphynx
