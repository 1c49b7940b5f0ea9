#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "unit/scratch_folder.hpp"

namespace graphynx::test {

// A fixture with an empty folder, and environment variables that go back to what they were.
class Sandbox : public testing::Test {
 protected:
  void TearDown() override {
    for (const auto& [name, value] : originals_) {
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    }
  }

  void set_variable(const std::string& name, const std::string& value) {
    const char* original = std::getenv(name.c_str());
    originals_.try_emplace(name, original != nullptr ? std::optional<std::string>(original) : std::nullopt);
    setenv(name.c_str(), value.c_str(), 1);
  }

  ScratchFolder scratch;
  std::filesystem::path folder = scratch.path();

 private:
  std::map<std::string, std::optional<std::string>> originals_;
};

}  // namespace graphynx::test
