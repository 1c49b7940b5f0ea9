#include <graphynx/verify.hpp>

#include "native.hpp"

namespace graphynx::python {
namespace {

// The function gets a table of its inputs, and the fields of its outputs, and returns a column for each of those.
BatchFunction batch_function(nb::object function) {
  return [call = shared(std::move(function))](const KernelBatch& batch) {
    const auto field_of = [](std::size_t index, const Column& column) {
      return Field{std::to_string(index), TensorType::column(column.dtype, static_cast<std::int64_t>(column.width))};
    };
    Schema given;
    Table inputs{{}, batch.rows};
    for (const Column* column : batch.inputs)
      given.push_back(field_of(given.size(), inputs.columns.emplace_back(*column)));
    Schema wanted;
    for (const Column& column : batch.outputs) wanted.push_back(field_of(wanted.size(), column));

    const Locked locked;
    locked.require();
    const auto made = nb::cast<std::vector<NamedColumn>>((*call)(NamedTable(given, std::move(inputs)), wanted));
    for (std::size_t i = 0; i < batch.outputs.size(); ++i) batch.outputs[i] = *made.at(i).values;
  };
}

// A pipeline with all that its caller gives it.
struct Steps {
  Steps(const nb::dict& document, std::map<std::string, std::string> params, std::map<std::string, ArrowInput> tables,
        const nb::dict& functions, bool allows_unset)
      : root(item_from(document)),
        options{.params = std::move(params), .tables = std::move(tables), .allows_unset_params = allows_unset} {
    for (const auto [name, function] : functions)
      options.functions[nb::cast<std::string>(name)] = batch_function(nb::borrow(function));
  }

  GraphBuilder builder() const { return load_steps(root, options); }

  PipelineItem root;
  PipelineOptions options;
};

void check_file(const std::filesystem::path& file, const std::vector<std::string>& functions) {
  PipelineOptions options{.allows_unset_params = true};
  for (const std::string& name : functions) options.functions[name] = {};
  load_steps(file, options);
}

std::string explain(const Steps& steps, const nb::dict& options, int format) {
  return with_options(options, [&](const RunOptions& run_options) {
    return Plan(steps.builder().build(run_options.stop), run_options).explain(static_cast<ExplainFormat>(format));
  });
}

nb::dict run_steps(const Steps& steps, const nb::dict& options, bool in_place) {
  const auto work = [&](const RunOptions& given) { return run(steps.builder().build(given.stop), given); };
  return to_python(in_place ? with_options_in_place(options, work) : with_options(options, work));
}

// `learn` is only called once the folder has been found free.
nb::list save_fitted(const Steps& steps, const std::filesystem::path& folder, const nb::callable& learn, bool sync) {
  PipelineOptions options = steps.options;
  options.allows_unset_params = false;
  const auto call = [&](GraphBuilder& /*builder*/) { return nb::cast<FitReport>(learn()); };
  return to_python(fit_pipeline(steps.root, folder, options, call, sync).notes);
}

nb::tuple verify_steps(const Steps& steps, const std::string& first, const std::string& second, double tolerance,
                       const nb::dict& options) {
  const Verification found = with_options(options, [&](const RunOptions& given) {
    return verify(steps.builder().build(given.stop), {first, second, tolerance}, given);
  });
  nb::list columns;
  for (const ColumnDifference& column : found.columns) {
    columns.append(nb::make_tuple(text_of(column.step), text_of(column.column), text_of(column.type.spelling()),
                                  column.rows, column.largest));
  }
  nb::object divergence = nb::none();
  if (const std::optional<Divergence>& at = found.divergence)
    divergence = nb::make_tuple(text_of(at->step), text_of(at->row), text_of(at->record), text_of(at->what));
  return nb::make_tuple(columns, divergence, found.untested_steps, found.rows_read, found.rows_rejected);
}

}  // namespace

void bind_steps(nb::module_& module) {
  module.def("read_pipeline", [](const std::filesystem::path& file, const std::vector<std::string>& functions) {
    check_file(file, functions);
    return to_python(read_pipeline(file));
  });
  module.def("pipeline_text", [](const nb::dict& document) { return pipeline_text(item_from(document)); });
  module.def("write_output", [](const std::filesystem::path& path, const nb::bytes& bytes) {
    const std::string_view content(bytes.c_str(), bytes.size());
    const Unlocked unlocked;
    write_output(path, content);
  });

  const nb::class_<GraphBuilder> builder(module, "Builder");
  nb::class_<FitReport>(module, "FitReport")
      .def("options", [](const FitReport& report) { return to_python(report); })
      .def_prop_ro("notes", [](const FitReport& report) { return to_python(report.notes); });
  nb::class_<Steps>(module, "Steps")
      .def(nb::init<const nb::dict&, std::map<std::string, std::string>, std::map<std::string, ArrowInput>,
                    const nb::dict&, bool>())
      .def("builder", &Steps::builder)
      .def("schema",
           [](const Steps& steps, const std::string& flow) {
             return with_options(
                 {}, [&](const RunOptions& given) { return steps.builder().build(given.stop).schema(flow); });
           })
      .def("settled",
           [](const Steps& steps, const nb::dict& options) {
             return with_options(
                 options, [&](const RunOptions& given) { return steps.builder().build(given.stop).settled(given); });
           })
      .def("explain", [](const Steps& steps, const nb::dict& options,
                         int format) { return text_of(explain(steps, options, format)); })
      .def("run", run_steps)
      .def("verify", verify_steps)
      .def("needs_fit", [](const Steps& steps) { return steps.builder().needs_fit(); })
      .def("fit",
           [](const Steps& steps, const nb::dict& options) {
             return with_options(options, [&](const RunOptions& given) { return steps.builder().fit(given); });
           })
      .def("save_fitted", save_fitted);
}

}  // namespace graphynx::python
