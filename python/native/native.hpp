#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <future>
#include <graphynx/graphynx.hpp>

#include "gil.hpp"
#include "parked_threads.hpp"
#include "signal_watch.hpp"

// The extension is thin, and private: the package in ../graphynx is the API.
namespace graphynx::python {

namespace nb = nanobind;

struct NamedColumn {
  Field field;
  std::shared_ptr<const Column> values;
};

// A run's result stays in its chunks, and a column of it is copied together when that is first needed. The
// GIL guards it.
class NamedTable {
 public:
  NamedTable(Schema fields, Table table)
      : schema(std::move(fields)), whole_(std::make_shared<Table>(std::move(table))) {}
  NamedTable(Schema fields, ChunkedTable table);

  std::size_t rows() const { return whole_->rows; }
  std::shared_ptr<const Column> column(std::size_t index) const;
  std::shared_ptr<const Table> whole() const;
  void export_stream(ArrowArrayStream& stream) const;

  Schema schema;

 private:
  std::shared_ptr<Table> whole_;
  // Until all columns of `whole_` are filled.
  mutable std::optional<ChunkedTable> chunked_;
  mutable std::vector<bool> is_filled_;
  mutable std::size_t filled_count_ = 0;
};

// An object that any thread may let go of.
std::shared_ptr<nb::object> shared(nb::object object);
// Messages quote paths, which need not be UTF-8.
nb::str text_of(std::string_view text);

PipelineItem item_from(nb::handle value);
nb::object to_python(const PipelineItem& item);
nb::list to_python(const std::vector<std::string>& texts);
nb::dict to_python(Report report);
nb::dict to_python(const FitReport& report);
RunOptions run_options_from(const nb::dict& given);

void bind_arrow(nb::module_& module);
void bind_tables(nb::module_& module);
void bind_steps(nb::module_& module);
void bind_runs(nb::module_& module);

inline constexpr double seconds_between_signals = 0.05;

// Runs `work` on another thread, without the GIL, while this one lets Python handle its signals.
template <class Work>
auto interruptibly(const std::stop_source& stop, const Work& work) {
  std::packaged_task<decltype(work())()> task(std::cref(work));
  auto result = task.get_future();
  const BorrowedThread thread(std::ref(task));
  const auto wait = [&] {
    const Unlocked unlocked;
    return thread.wait_for(seconds_between_signals);
  };
  while (!wait()) {
    if (PyErr_CheckSignals() == 0) continue;
    nb::python_error interruption;
    stop.request_stop();
    while (!wait()) {
    }
    throw std::move(interruption);
  }
  return result.get();
}

template <class Work>
auto with_options(const nb::dict& given, const Work& work) {
  const std::stop_source stop;
  RunOptions options = run_options_from(given);
  options.stop = stop.get_token();
  return interruptibly(stop, [&] { return work(options); });
}

// The same for short work that may be repeated unnoticed. It runs on this thread, since waking another thread and being
// woken by it can take longer than the work. A signal stops the work. If its handler raises nothing, the work starts
// over on another thread.
template <class Work>
auto with_options_in_place(const nb::dict& given, const Work& work) {
  const std::stop_source stop;
  RunOptions options = run_options_from(given);
  options.stop = stop.get_token();
  try {
    const SignalWatch watch(stop);
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    const Unlocked unlocked;
    return work(options);
  } catch (const Cancelled&) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }
  return with_options(given, work);
}

}  // namespace graphynx::python
