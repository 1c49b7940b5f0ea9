#include "native.hpp"

// Documents, options and reports, as plain Python values.
namespace graphynx::python {
namespace {

using Kind = PipelineItem::Kind;

// No key of a pipeline is empty, so a dict has its location there.
constexpr const char* location_key = "";

nb::list files_of(const std::vector<OutputReport>& outputs) {
  nb::list files;
  for (const OutputReport& output : outputs) files.append(nb::make_tuple(output.path, output.rows));
  return files;
}

std::string bytes_of(nb::handle text) {
  Py_ssize_t size = 0;
  if (const char* utf8 = PyUnicode_AsUTF8AndSize(text.ptr(), &size)) return {utf8, static_cast<std::size_t>(size)};
  // A path may have bytes that are not UTF-8.
  PyErr_Clear();
  const auto bytes = nb::cast<nb::bytes>(text.attr("encode")("utf-8", "surrogateescape"));
  return {bytes.c_str(), bytes.size()};
}

}  // namespace

PipelineItem item_from(nb::handle value) {
  if (value.is_none()) return {};
  if (nb::isinstance<nb::str>(value)) return {.kind = Kind::scalar, .text = bytes_of(value)};
  if (!nb::isinstance<nb::dict>(value)) {
    PipelineItem list{Kind::list};
    for (const nb::handle element : value) list.children.push_back(item_from(element));
    return list;
  }
  PipelineItem map{Kind::map};
  for (const auto [key, entry] : nb::borrow<nb::dict>(value)) {
    std::string name = bytes_of(key);
    if (name == location_key) {
      map.location = bytes_of(entry);
    } else {
      map.children.emplace_back(item_from(entry)).key = std::move(name);
    }
  }
  return map;
}

nb::object to_python(const PipelineItem& item) {
  if (item.kind == Kind::empty) return nb::none();
  if (item.kind == Kind::scalar) return text_of(item.text);
  if (item.kind == Kind::list) {
    nb::list list;
    for (const PipelineItem& child : item.children) list.append(to_python(child));
    return list;
  }
  nb::dict map;
  map[location_key] = text_of(item.location);
  for (const PipelineItem& child : item.children) map[text_of(child.key)] = to_python(child);
  return map;
}

nb::list to_python(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(text_of(text));
  return list;
}

nb::dict to_python(Report report) {
  nb::list steps;
  for (const StepReport& step : report.steps)
    steps.append(nb::make_tuple(step.name, step.kind, step.device, step.rows_in, step.rows_out, step.rows_rejected));
  nb::list unmatched;
  for (const auto& [step, column, values] : report.unmatched)
    unmatched.append(nb::make_tuple(text_of(step), text_of(column), values));
  nb::dict tables;
  for (auto& [name, table] : report.chunked_tables)
    tables[text_of(name)] = NamedTable(report.schemas.at(name), std::move(table));
  nb::dict all;
  all["device"] = report.device;
  all["threads"] = report.threads;
  all["seconds"] = report.seconds;
  all["rows_read"] = report.rows_read;
  all["rows_rejected"] = report.rows_rejected;
  all["rows_written"] = report.rows_written;
  all["rows_on_slow_path"] = report.rows_on_slow_path;
  all["lines_skipped"] = report.lines_skipped;
  all["bytes_read"] = report.bytes_read;
  all["bytes_to_device"] = report.bytes_to_device;
  all["bytes_from_device"] = report.bytes_from_device;
  all["steps"] = steps;
  all["outputs"] = files_of(report.outputs);
  all["rejects"] = files_of(report.rejects);
  all["unmatched"] = unmatched;
  all["notes"] = to_python(report.notes);
  all["remarks"] = to_python(report.remarks);
  all["tables"] = tables;
  return all;
}

// By step, the options that it gains.
nb::dict to_python(const FitReport& report) {
  constexpr const char* orders[] = {"", "day_first", "month_first", "year_first"};
  const auto by_column = [](const auto& pairs, const auto& spell) {
    nb::dict map;
    for (const auto& [column, value] : pairs) map[text_of(column)] = spell(value);
    return map;
  };
  const auto add_marks_and_orders = [&](const auto& from, nb::dict& to) {
    if (!from.decimal.empty()) to["decimal"] = by_column(from.decimal, [](char mark) { return std::string(1, mark); });
    if (!from.date_order.empty())
      to["date_order"] = by_column(from.date_order, [&](DateOrder order) { return orders[static_cast<int>(order)]; });
  };
  nb::dict steps;
  const auto add_lists = [&](const char* key, const auto& by_step) {
    for (const auto& [step, lists] : by_step) {
      nb::dict options;
      options[key] = by_column(lists, [](const std::vector<std::string>& values) { return nb::cast(values); });
      steps[text_of(step)] = options;
    }
  };
  add_lists("learned", report.steps);
  add_lists("frozen", report.frozen);
  for (const auto& [step, read] : report.reads) {
    nb::dict options;
    nb::dict fixed;
    for (const Field& column : read.fixed) fixed[text_of(column.name)] = column.type.spelling();
    options["fixed"] = fixed;
    add_marks_and_orders(read, options);
    if (const std::optional<Spelling>& fitted = read.fitted_spelling) {
      nb::dict spelling;
      if (fitted->delimiter) spelling["delimiter"] = std::string(1, *fitted->delimiter);
      add_marks_and_orders(*fitted, spelling);
      if (!fitted->plain_numbers.empty()) spelling["plain_numbers"] = nb::cast(fitted->plain_numbers);
      options["fitted_spelling"] = spelling;
    }
    steps[text_of(step)] = options;
  }
  return steps;
}

RunOptions run_options_from(const nb::dict& given) {
  RunOptions options{.chunked_results = true};
  for (const auto [key, value] : given) {
    const std::string name = bytes_of(key);
    const auto take = [&, from = value]<class T>(std::string_view wanted, T& option) {
      if (name == wanted) option = nb::cast<T>(from);
    };
    take("device", options.device);
    take("strict", options.strict);
    take("threads", options.threads);
    take("batch_bytes", options.batch_bytes);
    take("memory_limit", options.memory_limit);
    take("optimize", options.optimize);
    take("sync", options.sync);
    take("trace", options.trace);
    take("reserved_files", options.reserved_files);
    if (name != "progress") continue;
    options.on_progress = [call = shared(nb::borrow(value))](const Progress& now) {
      const Locked locked;
      locked.require();
      (*call)(now.bytes_done, now.bytes_total, now.rows_read, now.rows_rejected);
    };
  }
  return options;
}

}  // namespace graphynx::python
