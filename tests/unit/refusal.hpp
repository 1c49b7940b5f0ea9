#pragma once

#include <gtest/gtest.h>

#include <graphynx/error.hpp>
#include <initializer_list>
#include <string_view>

namespace graphynx {

// Passes if `action` throws a PipelineError whose message and hint hold all the `phrases`.
template <typename Action>
::testing::AssertionResult refused(const Action& action, std::initializer_list<std::string_view> phrases) {
  try {
    action();
  } catch (const PipelineError& error) {
    for (const std::string_view phrase : phrases) {
      if (std::string_view(error.what()).find(phrase) == std::string_view::npos) {
        return ::testing::AssertionFailure() << "`" << phrase << "` is not in: " << error.what();
      }
    }
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "nothing was refused";
}

}  // namespace graphynx
