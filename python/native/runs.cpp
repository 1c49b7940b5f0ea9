#include <graphynx/divided_job.hpp>

#include "live_reader.hpp"

// What outlives a call: readers of batches, scorers, and jobs in parts.
namespace graphynx::python {
namespace {

struct Reader {
  Reader(const Graph& graph, const BatchOptions& options, const nb::dict& run_options)
      : live(LiveReader::start(graph, options, run_options)) {}

  std::optional<NamedTable> next() const {
    live->await();
    std::optional<Table> batch = live->batches->next();
    return batch ? std::optional(NamedTable(live->batches->schema(), *std::move(batch))) : std::nullopt;
  }

  std::shared_ptr<LiveReader> live;
};

template <class Request>
nb::tuple score(const Scorer& scorer, const Request& request) {
  Scores scores = [&] {
    const Unlocked unlocked;
    return scorer.score(request);
  }();
  const bool has_index = scores.index.size() == scores.rows.rows;
  const NamedColumn index{Scorer::bad_row_schema()[0], std::make_shared<Column>(Column::of(scores.index))};
  nb::list unmatched;
  for (const UnmatchedReport& each : scores.unmatched)
    unmatched.append(nb::make_tuple(text_of(each.step), text_of(each.column)));
  return nb::make_tuple(NamedTable(scorer.output_schema(), std::move(scores.rows)),
                        has_index ? std::optional(index) : std::nullopt,
                        NamedTable(Scorer::bad_row_schema(), std::move(scores.bad_rows)), unmatched);
}

nb::tuple score_columns(const Scorer& scorer, const std::vector<NamedColumn>& columns) {
  Table request{{}, columns.empty() ? 0 : columns[0].values->size()};
  for (const NamedColumn& column : columns) request.columns.push_back(*column.values);
  return score(scorer, request);
}

struct Job {
  template <class Make>
  Job(const nb::dict& given, const Make& make) {
    RunOptions options = run_options_from(given);
    options.stop = stop.get_token();
    job.emplace(interruptibly(stop, [&] { return make(options); }));
  }

  std::stop_source stop;
  std::optional<DividedJob> job;
};

void bind_job(nb::module_& module) {
  nb::class_<Job>(module, "Job")
      .def_static(
          "lead",
          [](const GraphBuilder& builder, std::size_t parts, bool fits, bool keeps_parts,
             const std::optional<std::filesystem::path>& scratch, const nb::dict& options) {
            const DivisionOptions division{parts, fits, keeps_parts, scratch.value_or("")};
            return Job(options, [&](const RunOptions& given) { return DividedJob(builder, division, given); });
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def_static("help",
                  [](const GraphBuilder& builder, const nb::bytes& bytes, const std::filesystem::path& copies,
                     const nb::dict& options) {
                    const std::string briefing(bytes.c_str(), bytes.size());
                    return Job(options,
                               [&](const RunOptions& given) { return DividedJob(builder, briefing, copies, given); });
                  })
      .def("side_files", [](const Job& self) { return self.job.value().side_files(); })
      .def("briefing",
           [](const Job& self) {
             const std::string bytes = self.job.value().briefing();
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("part_count", [](const Job& self) { return self.job.value().part_count(); })
      .def(
          "run_part", [](const Job& self, std::size_t index) { return self.job.value().run_part(index); },
          nb::call_guard<Unlocked>())
      .def("finish_round", [](Job& self) { interruptibly(self.stop, [&] { self.job.value().finish_round(); }); })
      .def("report", [](const Job& self) { return to_python(self.job.value().report()); })
      .def("fit_report", [](const Job& self) { return self.job.value().fit_report(); })
      .def("cancel", [](Job& self) { self.stop.request_stop(); })
      .def("close", [](Job& self) { self.job.reset(); });
}

}  // namespace

void bind_runs(nb::module_& module) {
  nb::class_<Graph>(module, "Graph").def("schema", [](const Graph& graph, const std::string& flow) {
    return graph.schema(flow);
  });
  nb::class_<BatchOptions>(module, "BatchOptions")
      .def(nb::init<std::size_t, bool, std::size_t, std::uint64_t, std::size_t, std::size_t, bool>());
  nb::class_<Reader>(module, "Reader")
      .def(nb::init<const Graph&, const BatchOptions&, const nb::dict&>())
      .def("next", &Reader::next)
      .def("report", [](const Reader& self) { return to_python(self.live->batches->report()); })
      .def_prop_ro("notes", [](const Reader& self) { return to_python(self.live->batches->notes()); })
      .def("into_stream", [](const Reader& self, nb::object at_end) { return stream_of(self.live, std::move(at_end)); })
      .def("close", [](const Reader& self) { self.live->stop(); });
  nb::module_::import_("atexit").attr("register")(nb::cpp_function([] {
    LiveReader::stop_all();
    close_to_other_threads();
  }));
  nb::class_<Scorer>(module, "Scorer")
      .def_static("of",
                  [](const GraphBuilder& builder, const std::string& flow, bool resident, bool within_request,
                     const nb::dict& options) {
                    return with_options(options, [&](const RunOptions& given) {
                      return Scorer(builder, {.flow = flow, .resident = resident, .within_request = within_request},
                                    given);
                    });
                  })
      .def_prop_ro(
          "inputs", [](const Scorer& scorer) { return scorer.input_schema(); }, nb::rv_policy::move)
      .def_prop_ro(
          "outputs", [](const Scorer& scorer) { return scorer.output_schema(); }, nb::rv_policy::move)
      .def_prop_ro("notes", [](const Scorer& scorer) { return to_python(scorer.notes()); })
      .def("score", score<ArrowInput>)
      .def("score_columns", score_columns);
  bind_job(module);
}

}  // namespace graphynx::python
