#include "operators/by_key/appending_sink.hpp"

#include "base/places.hpp"

namespace graphynx {

AppendingSink::AppendingSink(const SinkSetup& setup, std::vector<std::vector<ColumnId>> worked_on,
                             std::span<const ColumnId> results)
    : resources_(setup.resources), sides_(worked_on.size()) {
  const auto store_for = [&](std::span<const ColumnId> columns) {
    return std::make_shared<RowStore>(empty_chunk(setup.graph, columns), resources_.spill_settings());
  };
  for (std::size_t input = 0; input < sides_.size(); ++input) {
    sides_[input].rows = store_for(worked_on[input]);
    sides_[input].text_sizes.resize(worked_on[input].size());
  }
  std::vector<ColumnId> carried;
  for (const Places places(worked_on[0]); const ColumnId column : setup.passed) {
    const std::optional<std::size_t> place = places.find(column);
    (place ? outputs : carried).push_back(column);
    if (place) passed_on_.push_back(*place);
  }
  carried_ = store_for(carried);
  inputs = std::move(worked_on);
  inputs[0].insert(inputs[0].end(), carried.begin(), carried.end());
  outputs.insert(outputs.end(), carried.begin(), carried.end());
  outputs.insert(outputs.end(), results.begin(), results.end());
}

void AppendingSink::consume(std::size_t input, Position position, Chunk rows) {
  Side& side = sides_[input];
  const std::size_t columns = side.text_sizes.size();
  for (std::size_t place = 0; place < columns; ++place) {
    const Vector& column = rows.columns[place];
    TextSize& size = side.text_sizes[place];
    if (!column.dtype.is_variable()) continue;
    size.values += column.valid != nullptr ? std::ranges::count(std::span(column.valid, rows.rows), 1) : rows.rows;
    size.bytes += size_in_bytes(column) - (column.codes == nullptr ? rows.rows * sizeof(u64) : 0) -
                  (column.valid != nullptr ? rows.rows : 0);
  }
  side.rows->add(position, rows.pick(0, columns));
  if (input == 0) carried_->add(position, rows.pick(columns, rows.columns.size() - columns));
}

std::size_t AppendingSink::value_bytes(std::size_t input, std::size_t column) const {
  const Vector& shape = sides_[input].rows->shape().columns[column];
  const TextSize& size = sides_[input].text_sizes[column];
  return shape.dtype.is_variable() ? sizeof(u64) + size.bytes / (size.values + 1) : shape.row_bytes();
}

void AppendingSink::combine() {
  std::vector<RowSequence> sides;
  for (const Side& side : sides_) {
    side.rows->seal();
    sides.emplace_back(side.rows);
  }
  carried_->seal();
  output_ = RowSequence(carried_);
  if (!passed_on_.empty()) {
    RowSequence both = sides[0].pick(passed_on_);
    both.add_columns(*output_);
    output_ = std::move(both);
  }

  const Workspace workspace(resources_);
  const KeyedWork work = plan_work(sides, workspace);
  output_->add_columns(collect_rows(work.result_shape, resources_.spill_settings(),
                                    [&](const Emit& keep) { work_by_key(sides, work, workspace, keep); }));
  sides_.clear();

  // A chunk of the input goes on as it came, unless the results make it much wider.
  const std::size_t most_rows = workspace.run_bytes() / (work.result_row_bytes + 1) + 1;
  for (std::size_t part = 0; part < carried_->size(); ++part)
    cut_evenly({carried_->first_row_of(part), carried_->rows_of(part)}, most_rows, chunks_);
}

PendingRows AppendingSink::next() {
  if (given_ == chunks_.size()) return {};
  return [this, chunk = chunks_[given_++]] { return output_->read(chunk.first, chunk.count); };
}

}  // namespace graphynx
