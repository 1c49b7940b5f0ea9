#pragma once

#include <graphynx/table.hpp>

// Arrow's C Data Interface. Any Arrow library defines these.
struct ArrowSchema;
struct ArrowArray;
struct ArrowArrayStream;

namespace graphynx {

class StoredTable;

/// Rows that the caller holds in Arrow's layout: record batches, or the arrays of a single column. They are read where
/// they lie, a slice at a time, as an Arrow file is. Copies are cheap, and threads may share one.
class GRAPHYNX_API ArrowInput {
 public:
  /// These three take their arguments over. `name` is for messages and rejects.
  ArrowInput(std::string name, ArrowSchema& schema, ArrowArray& rows);
  /// Fetches all the batches now, and keeps them for any number of runs.
  /// If nothing will ever write to their memory, say so: a chunked result may then share it.
  static ArrowInput kept(std::string name, ArrowArrayStream& stream, bool is_immutable = false);
  /// Fetches each batch when a run needs it. A second run is an error.
  static ArrowInput streamed(std::string name, ArrowArrayStream& stream);

  /// A copy of those columns, found by name and converted. Throws DataError for a value that does not fit.
  Table to_table(const Schema& columns) const;

  const std::string& name() const { return name_; }
  const std::shared_ptr<const StoredTable>& state() const { return state_; }

 private:
  ArrowInput(std::string name, std::shared_ptr<const StoredTable> state);

  std::string name_;
  std::shared_ptr<const StoredTable> state_;
};

/// A table is a struct, and a tensor a fixed-size list.
GRAPHYNX_API void export_schema(const Schema& fields, ArrowSchema& schema);
GRAPHYNX_API void export_field(const Field& field, ArrowSchema& schema);
/// The array keeps its source alive. Only flags, lists, decimals and bf16 are copied.
GRAPHYNX_API void export_table(const std::shared_ptr<const Table>& table, ArrowArray& array);
GRAPHYNX_API void export_column(const std::shared_ptr<const Column>& column, ArrowArray& array);
/// A batch for each chunk.
GRAPHYNX_API void export_stream(const Schema& fields, const ChunkedTable& table, ArrowArrayStream& stream);
/// A stream of one batch.
GRAPHYNX_API void export_stream(const Schema& fields, const std::shared_ptr<const Table>& table,
                                ArrowArrayStream& stream);

}  // namespace graphynx
