#pragma once

#include "graph/nodes.hpp"

// Outputs that stay in parts. Each is gathered in a hidden folder beside its path, which then takes that path's place.
namespace graphynx::cluster {

class PartFolders {
 public:
  // The token sets the folders of one job apart, and the round those of a run that has started over.
  PartFolders(std::string token, std::size_t round) : token_(std::move(token)), round_(round) {}

  // The write of one part.
  Write part_of(const Write& write, std::size_t part) const;
  // Throws PipelineError if the output could not be replaced, or holds what no such job has written.
  static void check(const Write& write);
  // Once all parts are done, and before any output is replaced. Throws PipelineError if partitions would go unasked.
  void finish(const Write& write, bool syncs) const;
  void publish(const Write& write, bool syncs) const;

 private:
  std::filesystem::path hidden_beside(const std::filesystem::path& output) const;

  std::string token_;
  std::size_t round_;
};

}  // namespace graphynx::cluster
