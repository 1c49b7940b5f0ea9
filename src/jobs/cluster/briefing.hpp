#pragma once

#include <filesystem>
#include <graphynx/step_options.hpp>
#include <map>

#include "base/numbers.hpp"

namespace graphynx::cluster {

// All that a job's leader has decided and found so far. With the builder, it tells any process what a round is.
struct Briefing {
  static Briefing unpacked(std::string_view bytes);
  std::string packed() const;

  std::size_t parts = 0;
  bool fits = false;
  bool keeps_parts = false;
  std::filesystem::path working_folder = {};
  // The job's own, whose name is its token.
  std::filesystem::path scratch = {};
  // Steps go by their place in the builder: the reads that are divided, and the steps whose files helpers have copies
  // of.
  std::vector<std::size_t> divided = {};
  std::vector<std::size_t> copied = {};

  std::size_t round = 0;
  bool is_surveying = false;
  bool has_surveyed = false;
  // By divided read.
  std::map<std::size_t, std::vector<std::string>> surveys = {};
  std::vector<Learned> learned = {};
  u64 fingerprint = 0;
};

}  // namespace graphynx::cluster
