#include "native.hpp"

namespace graphynx::python {
namespace {

template <class Kind>
bool is_a(const Error& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

const char* class_of(const Error& error) {
  if (is_a<PipelineError>(error)) return "PipelineError";
  if (is_a<DataError>(error)) return "DataError";
  if (is_a<IoError>(error)) return "IoError";
  if (is_a<DeviceError>(error)) return "DeviceError";
  return is_a<Cancelled>(error) ? "Cancelled" : "InternalError";
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object kind = nb::module_::import_("graphynx.errors").attr(class_of(error));
    PyErr_SetObject(kind.ptr(), kind(text_of(error.message()), text_of(error.hint())).ptr());
  }
}

nb::list device_list() {
  nb::list all;
  const std::vector<DeviceInfo> found = interruptibly({}, devices);
  for (const DeviceInfo& device : found)
    all.append(nb::make_tuple(device.name, device.usable, device.is_gpu, text_of(device.description)));
  return all;
}

}  // namespace

std::shared_ptr<nb::object> shared(nb::object object) {
  return {new nb::object(std::move(object)), [](nb::object* held) {
            const Locked locked;
            if (!locked) return;
            delete held;
          }};
}

nb::str text_of(std::string_view text) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size goes with it
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
}

}  // namespace graphynx::python

NB_MODULE(_native, module) {
  using namespace graphynx::python;
  // Arrays that other libraries hold may outlive the interpreter's last collection.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.def("version", graphynx::version);
  module.def("devices", device_list);
  bind_arrow(module);
  bind_tables(module);
  bind_runs(module);
  bind_steps(module);
}
