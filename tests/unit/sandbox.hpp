#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace graphynx::test {

// A fixture with an empty folder, and environment variables that go back to what they were.
class Sandbox : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = testing::TempDir() + "graphynx-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder = name;
  }

  void TearDown() override {
    for (const auto& [name, value] : originals_)
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    std::filesystem::remove_all(folder);
  }

  void set_variable(const std::string& name, const std::string& value) {
    const char* original = std::getenv(name.c_str());
    originals_.try_emplace(name, original != nullptr ? std::optional<std::string>(original) : std::nullopt);
    setenv(name.c_str(), value.c_str(), 1);
  }

  std::filesystem::path folder;

 private:
  std::map<std::string, std::optional<std::string>> originals_;
};

}  // namespace graphynx::test
