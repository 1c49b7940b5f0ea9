#include "expr/categories.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "columns/lists.hpp"
#include "expr/bind.hpp"
#include "expr/lowering.hpp"
#include "expr/typing.hpp"

namespace graphynx {
namespace {

std::vector<std::string_view> by_bytes(const DType& type) {
  std::vector<std::string_view> sorted(type.categories().begin(), type.categories().end());
  std::ranges::sort(sorted);
  return sorted;
}

Value list_constant(Assembler& code, ListBuilder& list) {
  return code.constant(Kind::text, {0, std::string(list.finish())});
}

// Among the categories in the order of their bytes, from 1, or 0.
Value sorted_place_of(Assembler& code, Value text, const DType& type) {
  ListBuilder list;
  for (const std::string_view category : by_bytes(type)) list.add_text(category);
  return code.apply(Op::list_search, {list_constant(code, list), text});
}

Value lower_category_rank(Call& call) {
  Assembler& code = call.code();
  const DType& type = call.argument_type(0);
  call.fault_if(code.invert(is_category(code, call[0], type)), 1, "{} is not among the ordered categories",
                "declare the column as an enum that lists every category, or as text");
  ListBuilder ranks;
  for (const std::string_view category : by_bytes(type)) ranks.add_word(*type.rank_of(category));
  return code.apply(Op::list_word, {list_constant(code, ranks), sorted_place_of(code, call[0], type)});
}

Value lower_category_at(Call& call) {
  Assembler& code = call.code();
  ListBuilder list;
  for (const std::string& category : call.type().categories()) list.add_text(category);
  return code.apply(Op::list_text, {list_constant(code, list), code.apply(Op::add, {call[0], code.integer(1)})});
}

constexpr Function category_rank{"rank_of", {}, lower_category_rank};
constexpr Function category_at{"category_at", {}, lower_category_at};

ExprPtr rank_in(const DType& type, const ExprPtr& text) {
  if (text->type.is_enum() && text->type != type)
    throw PipelineError(describe_typed(*text) + " has other categories than the value that it is ordered with",
                        "cast both to one enum, or to text");
  if (!is_text_literal(text)) return make_call(category_rank, DType::i64, {convert(text, type)});
  const std::optional<std::size_t> rank = type.rank_of(text->value->text);
  if (!rank)
    throw PipelineError(fmt::format("{} is not among the ordered categories", quote(text->value->text)),
                        suggest(text->value->text, type.categories(), "categories"));
  return make_literal(DType::i64, Scalar{*rank});
}

}  // namespace

Value is_category(Assembler& code, Value text, const DType& type) {
  return code.apply(Op::less, {code.integer(0), sorted_place_of(code, text, type)});
}

Ranking::Ranking(std::span<ExprPtr> arguments, Use use) {
  const auto found = std::ranges::find_if(arguments, [](const ExprPtr& each) { return each->type.is_enum(); });
  if (!needs_order(use) || found == arguments.end()) return;
  const DType type = (*found)->type;
  for (ExprPtr& argument : arguments) {
    if (argument->type == DType::text) argument = rank_in(type, argument);
  }
  if (use == Use::extreme) type_ = type;
}

ExprPtr Ranking::restored(const ExprPtr& result) const {
  return type_ ? make_call(category_at, *type_, {result}) : result;
}

}  // namespace graphynx
