#pragma once

#include <graphynx/run.hpp>
#include <map>

#include "columns/row_store.hpp"
#include "columns/tables.hpp"
#include "runtime/run_links.hpp"

namespace graphynx {

// Audience::narrow_to for each file of a source.
void narrow_to_readers(Audience& audience, const Source& source, const std::filesystem::path& destination);

// Decides what becomes of a run's bad rows, and keeps its rejects files. But for `format_rejects`, one thread calls it
// at a time.
class BadRows {
 public:
  BadRows(const TypedGraph& graph, const RunLinks& links, bool syncs);

  // The first origin id of a read, an input or an aggregate.
  u32 origin_id_of(NodeId node) const { return first_ids_.at(node); }
  // So that a fault after an aggregate can name its group.
  void remember_groups(NodeId aggregate, std::shared_ptr<const RowStore> groups);

  // Located rows of one read, in input order. Throws DataError for the first if that read has no rejects file.
  Rejects format_rejects(const std::vector<LocatedRow>& rows) const;
  void add(const Rejects& rejects);
  // Rows that were found after their piece was gone, in any order.
  void add_late(std::vector<LocatedRow> rows);
  // Reads the input again for the late rows' lines, and spells and adds them.
  void end_phase();

  // Where any row came from, for a message, and its record if it has one. This reads the input again.
  std::pair<std::string, std::string> find(u64 origin) const;

  u64 total() const { return total_; }
  u64 rejected_by(NodeId step) const { return by_step_[step]; }

  // Returns the files, which are finished, with their row counts.
  std::vector<std::pair<OutputFile*, OutputReport>> write_files();
  // For a run that has no other outputs to publish.
  void publish_files();

 private:
  struct Origin {
    NodeId node;
    const Source* source = nullptr;
    const SourceFile* file = nullptr;
    std::shared_ptr<const RowStore> groups = {};
  };

  bool is_fatal(const LocatedRow& row) const;
  std::string place_of(const LocatedRow& row) const;
  [[noreturn]] void stop_at(const LocatedRow& row) const;

  const TypedGraph& graph_;
  const RunLinks& links_;
  bool syncs_;
  std::vector<Origin> origins_;
  std::map<NodeId, u32> first_ids_;
  std::map<std::filesystem::path, RejectsFile> files_;
  // By read, the key in `files_`.
  std::map<NodeId, std::filesystem::path> file_of_;
  // By the node that they came from.
  std::map<NodeId, LateRows> late_;
  std::optional<LocatedRow> earliest_fatal_;
  std::vector<u64> by_step_;
  u64 total_ = 0;
};

}  // namespace graphynx
