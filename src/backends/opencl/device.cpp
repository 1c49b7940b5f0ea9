#include "backends/opencl/device.hpp"

#include "backends/gpu/driver.hpp"
#include "base/strings.hpp"

namespace graphynx::opencl {
namespace {

template <class Value>
Value number(cl_device_id device, cl_device_info what) {
  Value value{};
  check(driver_of(device).clGetDeviceInfo(device, what, sizeof value, &value, nullptr), "describe a device");
  return value;
}

std::string text(cl_device_id device, cl_device_info what) {
  return std::string(strip_blanks(query_text(driver_of(device).clGetDeviceInfo, device, what)));
}

std::vector<std::string> missing_features(cl_device_id device) {
  const std::string version = text(device, CL_DEVICE_VERSION);
  const std::string extensions = " " + text(device, CL_DEVICE_EXTENSIONS) + " ";
  const auto has = [&](const std::string& name) { return extensions.find(" " + name + " ") != std::string::npos; };
  const auto f32 = number<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG);

  std::vector<std::string> missing;
  const auto need = [&](bool present, const char* feature) {
    if (!present) missing.emplace_back(feature);
  };
  need(!version.starts_with("OpenCL 1.0") && !version.starts_with("OpenCL 1.1"), "OpenCL 1.2");
  need(number<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) == CL_TRUE, "a compiler");
  need(number<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE) == CL_TRUE, "little-endian memory");
  need(number<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE) >= gpu::group_size, "large enough work groups");
  need(has("cl_khr_fp64"), "f64");
  need(has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"), "64-bit atomics");
  need((f32 & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0, "correctly rounded f32 division");
  need((f32 & CL_FP_DENORM) != 0, "subnormal f32 numbers");
  return missing;
}

}  // namespace

std::vector<Device> devices_of(cl_platform_id platform) {
  const cl_icd_dispatch& cl = driver_of(platform);
  cl_uint count = 0;
  const cl_int status = cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  if (status != CL_DEVICE_NOT_FOUND) check(status, "count its devices");
  if (count == 0) return {};
  std::vector<cl_device_id> ids(count);
  check(cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr), "list its devices");

  std::vector<Device> devices;
  devices.reserve(count);
  for (cl_device_id id : ids) {
    devices.push_back({.platform = platform,
                       .id = id,
                       .name = text(id, CL_DEVICE_NAME),
                       .platform_name = query_text(cl.clGetPlatformInfo, platform, CL_PLATFORM_NAME),
                       .driver_version = text(id, CL_DRIVER_VERSION),
                       .memory_bytes = number<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE),
                       .is_gpu = (number<cl_device_type>(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0,
                       .lacks = missing_features(id)});
  }
  return devices;
}

}  // namespace graphynx::opencl
