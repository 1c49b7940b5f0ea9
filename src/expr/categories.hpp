#pragma once

#include "expr/catalog.hpp"

// Enums are text wherever only equality matters. To be put in order they become their ranks.
namespace graphynx {

Value is_category(Assembler& code, Value text, const DType& type);

// Lets a function that needs order work on ranks.
class Ranking {
 public:
  // If there is an enum among them, replaces each text by its rank. Throws PipelineError for one that has none.
  Ranking(std::span<ExprPtr> arguments, Use use);

  // What the function would have given for the texts.
  ExprPtr restored(const ExprPtr& result) const;

 private:
  // Set if the result is a rank.
  std::optional<DType> type_;
};

}  // namespace graphynx
