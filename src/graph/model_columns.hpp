#pragma once

#include "graph/model_ports.hpp"
#include "graph/step_binder.hpp"

namespace graphynx {

// Finds the columns that a model takes, and names those that it gives.
class StepBinder::ModelColumns {
 public:
  ModelColumns(StepBinder& binder, const ModelStep& step)
      : binder_(binder), model_(step.model), options_(step.options) {}

  void bind() &&;

 private:
  // Which columns go where, in bind_model.cpp.
  std::size_t port_named(const std::string& name) const;
  std::string column_named_as(const std::string& port);
  std::vector<ExprPtr> given_columns();
  ExprPtr given_to(const LoadedModel::Input& port, const ExprPtr& column, bool is_feature);
  std::vector<std::string> feature_columns() const;
  ExprPtr packed_features();
  ExprPtr fitted_to(const LoadedModel::Input& port, const ExprPtr& given, std::vector<TensorType>& types);
  void add_outputs(Model node, std::vector<WantedOutput> wanted);
  ExprPtr add_pack(Pack pack, const TensorType& type);
  ExprPtr pack(std::vector<Pack::Feature> parts, const DType& dtype);

  // What becomes of one feature's values, in bind_features.cpp.
  ExprPtr number_of(const ExprPtr& column, const DType& type);
  ExprPtr text_of(const ExprPtr& column);
  ExprPtr with_nulls_empty(const ExprPtr& column);
  // Its place among the categories, and null for any other value.
  ExprPtr code_of(const ExprPtr& column, const Categories& categories);
  // With what the model's own first operations need checked or counted.
  ExprPtr as_element(const LoadedModel::Input& port, std::size_t element, const ExprPtr& column, const DType& type);
  ExprPtr typed_by(const ExprPtr& column, const Categories& categories);
  ExprPtr look_up(const ExprPtr& column, const Categories& categories);
  ExprPtr counting_unmatched(const ExprPtr& passed, const ExprPtr& column, const ExprPtr& code);

  StepBinder& binder_;
  std::shared_ptr<const LoadedModel> model_;
  ModelOptions options_;
  std::vector<LoadedModel::Input> ports_;
  std::unordered_map<std::string, std::vector<std::string>> by_identifier_;
  bool is_packed_ = false;
};

}  // namespace graphynx
