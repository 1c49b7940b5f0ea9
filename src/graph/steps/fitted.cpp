#include "graph/bind_fitted.hpp"
#include "graph/steps/support.hpp"

// The steps whose values a fit learns. graph/bind_fitted.cpp turns those values into expressions.
namespace graphynx {
namespace {

FittedStep fitted_step(Fitting fitting, const Item& step) {
  FitOptions options;
  if (const Item* name = step.find("name")) options.name = name->text();
  if (const Item* count = step.find("count")) options.buckets = count->count(2);
  if (const Item* count = step.find("min_count")) options.min_count = count->count();
  if (const Item* size = step.find("max_size")) options.max_size = size->count();
  if (const Item* unseen = step.find("unseen"))
    options.unseen = pipeline::named<Unseen>(*unseen, {"reject", "ignore", "other"});
  const Item* learned = step.find("learned");
  if (learned == nullptr) return {fitting, step.or_at("columns").texts(), std::move(options)};
  Learned& values = options.learned.emplace();
  for (const Item& column : learned->entries()) values.emplace_back(column.key, column.texts());
  return {fitting, {}, std::move(options)};
}

template <Fitting fitting>
Step::Action parse_fitted(const Item& step, const StepContext& /*context*/) {
  return fitted_step(fitting, step);
}

Step::Action parse_impute(const Item& step, const StepContext& /*context*/) {
  const Item* with = step.find("with");
  return fitted_step(
      with != nullptr ? pipeline::named<Fitting>(*with, {"mean", "median", "most_frequent"}) : Fitting::impute_mean,
      step);
}

std::string_view name_for(const FittedStep& step) {
  constexpr std::string_view names[] = {"impute",  "impute",  "impute", "standardize",
                                        "min_max", "buckets", "codes",  "one_hot"};
  return names[static_cast<int>(step.fitting)];
}

constexpr std::string_view see_fitting = "See [fitted steps](fitting.md)";
constexpr std::string_view scaling_keys = "columns name learned";
constexpr std::string_view vocabulary_keys = "columns min_count max_size unseen name learned";

}  // namespace

constinit const StepKind<FittedStep> FittedStep::kind{
    .name = "fitted",
    .forms = {{"impute", parse_impute, "columns with name learned", see_fitting},
              {"standardize", parse_fitted<Fitting::standardize>, scaling_keys, see_fitting},
              {"standardise", parse_fitted<Fitting::standardize>, scaling_keys, see_fitting},
              {"min_max", parse_fitted<Fitting::min_max>, scaling_keys, see_fitting},
              {"buckets", parse_fitted<Fitting::buckets>, "columns count name learned", see_fitting},
              {"codes", parse_fitted<Fitting::codes>, vocabulary_keys, see_fitting},
              {"one_hot", parse_fitted<Fitting::one_hot>, vocabulary_keys, see_fitting}},
    .bind = bind_fitted,
    .scope = RowScope::none,
    .name_of = name_for,
};

Flow Flow::fitted(Fitting fitting, std::vector<std::string> columns, FitOptions options) const {
  return {builder_, builder_->add(FittedStep{fitting, std::move(columns), std::move(options)}, {step_})};
}

}  // namespace graphynx
