#include "base/limits.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>

#include "base/errors.hpp"
#include "base/library_search.hpp"

namespace graphynx {
namespace {

struct LimitFacts {
  const char* variable;
  u64 usual;
  // What the stack, a library or a 32-bit index can bear.
  u64 most;
};

constexpr std::array<LimitFacts, 6> all_limits{{
    {"GRAPHYNX_MAX_COLUMNS", 100'000, 10'000'000},
    {"GRAPHYNX_MAX_EXPRESSION_DEPTH", 1'000, 2'000},
    {"GRAPHYNX_MAX_JSON_DEPTH", 200, 1'000},
    {"GRAPHYNX_MAX_YAML_DEPTH", 32, 400},
    {"GRAPHYNX_MAX_YAML_ITEMS", 1'000'000, 1'000'000'000},
    {"GRAPHYNX_MAX_TENSOR_ELEMENTS", INT32_MAX, INT32_MAX},
}};

u64 chosen_value(const LimitFacts& limit) {
  const std::optional<std::string> given = environment_variable(limit.variable);
  if (!given) return limit.usual;
  u64 value = 0;
  const auto [end, failure] = std::from_chars(given->data(), given->data() + given->size(), value);
  if (failure != std::errc() || end != given->data() + given->size() || value == 0 || value > limit.most)
    throw PipelineError(fmt::format("{} is {}", limit.variable, quote(*given)),
                        fmt::format("give it a number from 1 to {}", limit.most));
  return value;
}

}  // namespace

u64 limit_of(Limit limit) {
  static const auto values = [] {
    std::array<u64, all_limits.size()> all{};
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = chosen_value(all_limits[i]);
    return all;
  }();
  return values[static_cast<std::size_t>(limit)];
}

std::string limit_hint(Limit limit) {
  const LimitFacts& facts = all_limits[static_cast<std::size_t>(limit)];
  if (limit_of(limit) == facts.most) return fmt::format("{} cannot be raised past {}", facts.variable, facts.most);
  return fmt::format("if that is as it should be, raise {} from {}", facts.variable, limit_of(limit));
}

}  // namespace graphynx
