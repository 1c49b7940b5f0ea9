#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>

#include <memory>
#include <string>
#include <type_traits>

namespace graphynx::opencl {

// The functions of the driver that made `object`: cl_khr_icd has every object start with a pointer to them.
inline const cl_icd_dispatch& driver_of(const void* object) {
  return **static_cast<const cl_icd_dispatch* const*>(object);
}

struct Release {
  void operator()(cl_context context) const { driver_of(context).clReleaseContext(context); }
  void operator()(cl_command_queue queue) const { driver_of(queue).clReleaseCommandQueue(queue); }
  void operator()(cl_mem buffer) const { driver_of(buffer).clReleaseMemObject(buffer); }
  void operator()(cl_program program) const { driver_of(program).clReleaseProgram(program); }
  void operator()(cl_kernel kernel) const { driver_of(kernel).clReleaseKernel(kernel); }
  void operator()(cl_event event) const { driver_of(event).clReleaseEvent(event); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

// Unless `status` is success, throws a DeviceError that reads "cannot <action>".
void check(cl_int status, const char* action);

// Calls a function that returns a new object, and its status through its last parameter.
template <class Function, class... Arguments>
auto create(const char* action, Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  auto* handle = function(arguments..., &status);
  Owned<decltype(handle)> owned(handle);
  check(status, action);
  return owned;
}

// Calls one of the clGet...Info functions for a text.
template <class Function, class... Arguments>
std::string query_text(Function function, Arguments... arguments) {
  std::size_t size = 0;
  check(function(arguments..., 0, nullptr, &size), "answer a query");
  std::string text(size, '\0');
  check(function(arguments..., size, text.data(), nullptr), "answer a query");
  text.erase(text.find_last_not_of('\0') + 1);
  return text;
}

}  // namespace graphynx::opencl
