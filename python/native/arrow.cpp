#include <deque>

#include "capsules.hpp"

namespace graphynx::python {
namespace {

// What a struct that is made of Python's buffers points to.
template <class Struct>
struct Parts {
  std::deque<arrow::Owned<Struct>> children;
  std::vector<Struct*> pointers;
  std::string format;
  std::string name;
  std::vector<const void*> buffers;
  std::shared_ptr<nb::object> views;

  void adopt(nb::handle capsule) { pointers.push_back(&children.emplace_back(contents_of<Struct>(capsule))); }

  static void give(std::unique_ptr<Parts> parts, Struct& to) {
    to.n_children = std::ssize(parts->pointers);
    to.children = parts->pointers.data();
    to.private_data = parts.release();
    to.release = [](Struct* done) {
      const std::unique_ptr<Parts> owner(static_cast<Parts*>(done->private_data));
      done->release = nullptr;
    };
  }
};

// A memoryview keeps the address as it is.
const void* address_in(nb::handle view) {
  Py_buffer buffer;
  if (PyObject_GetBuffer(view.ptr(), &buffer, PyBUF_C_CONTIGUOUS) != 0) throw nb::python_error();
  const void* address = buffer.buf;
  PyBuffer_Release(&buffer);
  return address;
}

nb::tuple make_array(const std::string& format, const std::string& name, std::int64_t length, const nb::list& views,
                     const std::vector<std::pair<nb::object, nb::object>>& children) {
  auto type = std::make_unique<Parts<ArrowSchema>>();
  auto values = std::make_unique<Parts<ArrowArray>>();
  type->format = format;
  type->name = name;
  for (const auto& [schema, array] : children) {
    type->adopt(schema);
    values->adopt(array);
  }
  for (const nb::handle view : views) values->buffers.push_back(view.is_none() ? nullptr : address_in(view));
  values->views = shared(views);
  return nb::make_tuple(capsule_of<ArrowSchema>([&](ArrowSchema& schema) {
                          schema.format = type->format.c_str();
                          schema.name = type->name.c_str();
                          schema.flags = ARROW_FLAG_NULLABLE;
                          Parts<ArrowSchema>::give(std::move(type), schema);
                        }),
                        capsule_of<ArrowArray>([&](ArrowArray& array) {
                          array.length = length;
                          array.null_count = -1;
                          array.n_buffers = std::ssize(values->buffers);
                          array.buffers = values->buffers.data();
                          Parts<ArrowArray>::give(std::move(values), array);
                        }));
}

}  // namespace

void bind_arrow(nb::module_& module) {
  module.def("make_array", make_array);
  module.def("length_of", [](nb::handle array) { return contents_of<ArrowArray>(array).length; });
  nb::class_<ArrowInput>(module, "Rows")
      .def_static("of_array",
                  [](std::string name, nb::handle schema, nb::handle array) {
                    return ArrowInput(std::move(name), contents_of<ArrowSchema>(schema),
                                      contents_of<ArrowArray>(array));
                  })
      .def_static("of_stream", [](std::string name, nb::handle capsule, bool keeps, bool is_immutable) {
        auto& stream = contents_of<ArrowArrayStream>(capsule);
        const Unlocked unlocked;
        return keeps ? ArrowInput::kept(std::move(name), stream, is_immutable)
                     : ArrowInput::streamed(std::move(name), stream);
      });
}

}  // namespace graphynx::python
