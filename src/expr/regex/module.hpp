#pragma once

#include <memory>
#include <span>
#include <string>

// What we ask of RE2. It and Abseil take longer to load than a small job takes to run, so the code that calls them is a
// module that is loaded at the first use.
namespace graphynx::regex {

class Matcher {
 public:
  virtual ~Matcher() = default;
  virtual std::size_t groups() const = 0;
  // Looks from an offset on. `found` gets the match, and then its groups.
  virtual bool match(std::string_view text, std::size_t from, bool is_whole,
                     std::span<std::string_view> found) const = 0;
  // Empty if the replacement is valid.
  virtual std::string what_is_wrong_with(std::string_view replacement) const = 0;
};

// The options are letters. It throws std::invalid_argument.
using Compile = std::unique_ptr<Matcher> (*)(const std::string& source, const std::string& options);

}  // namespace graphynx::regex
