#include "runtime/committer.hpp"

#include "columns/tables.hpp"

namespace graphynx {

bool needs_order(const RunState& run, const Port::Target& target) {
  if (run.links.diverts(target)) return true;
  if (target.kind == Port::Target::Kind::write) return !run.tables.contains(target.index);
  return target.kind == Port::Target::Kind::sink && run.sinks.at(target.index)->needs_order();
}

void apply_part(RunState& run, Delivery::Parcel part) {
  const auto [kind, index, input] = part.target;
  for (Vector& column : run.links.keeps_rows ? std::span(part.rows.columns) : std::span<Vector>()) {
    if (column.keeper == Keeper::lender) column = flat_copy(column);
  }
  if (run.links.diverts(part.target)) return run.links.divert(part);
  if (kind == Port::Target::Kind::write && run.tables.contains(index)) {
    run.tables.at(index).add(part.position, std::move(part.rows));
  } else if (kind == Port::Target::Kind::write) {
    for (const EncodedRows& encoded : part.encoded) run.outputs.at(index).write(encoded);
  } else if (kind == Port::Target::Kind::sink) {
    run.sinks.at(index)->consume(input, part.position, std::move(part.rows));
  } else {
    (kind == Port::Target::Kind::join_side ? run.join_sides : run.stores)
        .at(index)
        ->add(part.position, std::move(part.rows));
  }
}

std::vector<Sink*> ordered_sinks_of(const RunState& run, const Phase& phase) {
  std::vector<Sink*> sinks;
  for_each_target(phase, [&](const Port::Target& target) {
    if (target.kind == Port::Target::Kind::sink && run.sinks.at(target.index)->needs_order())
      sinks.push_back(run.sinks.at(target.index).get());
  });
  return sinks;
}

void apply_parts(RunState& run, Delivery& delivery) {
  for (Delivery::Parcel& part : delivery.parts) apply_part(run, std::move(part));
  delivery.parts.clear();
  delivery.bytes = 0;
}

void apply_delivery(RunState& run, Delivery& delivery) {
  if (delivery.failure) std::rethrow_exception(delivery.failure);
  run.bad_rows.add(delivery.rejects);
  run.bad_rows.add_late(std::move(delivery.bad_rows));
  apply_parts(run, delivery);
  run.progress.bytes_done += delivery.stored_bytes;
  run.progress.rows_read += delivery.records;
  run.progress.rows_rejected = run.bad_rows.total();
  if (run.options.on_progress) run.options.on_progress(run.progress);
}

// Whoever finds the next delivery applies it, and the others go back to work.
void Committer::apply_waiting(std::size_t most) {
  std::unique_lock lock(mutex_);
  for (; most != 0 && !is_applying_ && !failure_ && waiting_.contains(turns_.current()); --most) {
    auto next = waiting_.extract(waiting_.begin());
    is_applying_ = true;
    lock.unlock();
    try {
      apply_delivery(run_, next.mapped());
    } catch (...) {
      return fail(std::current_exception());
    }
    next = {};
    lock.lock();
    is_applying_ = false;
    turns_.pass();
  }
}

bool Committer::wait_for(u64 sequence) {
  if (turns_.current() < sequence) catch_up();
  return turns_.wait_for(sequence);
}

void Committer::commit(u64 sequence, Delivery delivery) {
  if (delivery.failure) should_stop_ = true;
  // What holds next to nothing may run far ahead, so that one thread's merge of its groups does not stop the others.
  const bool is_light = delivery.parts.empty() && delivery.bad_rows.size() + delivery.rejects.steps.size() < 64;
  std::unique_lock lock(mutex_);
  waiting_.emplace(sequence, std::move(delivery));
  lock.unlock();
  // The thread may hold a batch that it has read ahead, and all would queue up behind that if it stayed for long.
  apply_waiting(4);
  const u64 window = (is_light ? u64{256} : u64{6}) * run_.threads;
  if (sequence > window) wait_for(sequence - window);
}

void Committer::flush(u64 sequence, Delivery& delivery) {
  if (!wait_for(sequence)) throw Cancelled("an earlier batch has failed");
  apply_parts(run_, delivery);
}

void Committer::fail(std::exception_ptr failure) {
  const std::scoped_lock lock(mutex_);
  if (!failure_) failure_ = std::move(failure);
  should_stop_ = true;
  turns_.abandon_after(turns_.current());
}

void Committer::rethrow_failure() const {
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace graphynx
