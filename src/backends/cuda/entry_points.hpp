#pragma once

#include <cstddef>
#include <cstdint>

// The part of the CUDA driver API that we use, declared here so that the build needs no toolkit.
namespace graphynx::cuda {

enum class Status : std::uint32_t { success = 0, out_of_memory = 2, no_device = 100 };
enum class Attribute : std::uint32_t { capability_major = 75, capability_minor = 76 };

inline constexpr unsigned stream_non_blocking = 1;

using DeviceHandle = int;
using DeviceAddress = std::uint64_t;
using ContextHandle = struct OpaqueContext*;
using StreamHandle = struct OpaqueStream*;
using EventHandle = struct OpaqueEvent*;
using ModuleHandle = struct OpaqueModule*;
using FunctionHandle = struct OpaqueFunction*;

struct EntryPoints {
  Status (*init)(unsigned flags);
  Status (*driver_version)(int* version);
  Status (*error_string)(Status status, const char** text);

  Status (*device_count)(int* count);
  Status (*device_get)(DeviceHandle* device, int ordinal);
  Status (*device_name)(char* name, int capacity, DeviceHandle device);
  Status (*device_memory)(std::size_t* bytes, DeviceHandle device);
  Status (*device_attribute)(int* value, Attribute attribute, DeviceHandle device);

  Status (*retain_primary_context)(ContextHandle* context, DeviceHandle device);
  Status (*release_primary_context)(DeviceHandle device);
  Status (*get_current_context)(ContextHandle* context);
  Status (*set_current_context)(ContextHandle context);

  Status (*allocate)(DeviceAddress* address, std::size_t bytes);
  Status (*free)(DeviceAddress address);
  Status (*allocate_host)(void** address, std::size_t bytes, unsigned flags);
  Status (*free_host)(void* address);

  Status (*load_module)(ModuleHandle* module, const void* image);
  Status (*unload_module)(ModuleHandle module);
  Status (*get_function)(FunctionHandle* function, ModuleHandle module, const char* name);

  Status (*create_stream)(StreamHandle* stream, unsigned flags);
  Status (*destroy_stream)(StreamHandle stream);
  Status (*synchronize)(StreamHandle stream);
  Status (*upload)(DeviceAddress to, const void* from, std::size_t bytes, StreamHandle stream);
  Status (*download)(void* to, DeviceAddress from, std::size_t bytes, StreamHandle stream);
  Status (*copy)(DeviceAddress to, DeviceAddress from, std::size_t bytes, StreamHandle stream);
  Status (*fill_words)(DeviceAddress to, unsigned word, std::size_t count, StreamHandle stream);
  Status (*launch)(FunctionHandle function, unsigned groups_x, unsigned groups_y, unsigned groups_z, unsigned threads_x,
                   unsigned threads_y, unsigned threads_z, unsigned shared_bytes, StreamHandle stream, void** arguments,
                   void** extra);

  Status (*create_event)(EventHandle* event, unsigned flags);
  Status (*destroy_event)(EventHandle event);
  Status (*record_event)(EventHandle event, StreamHandle stream);
  Status (*elapsed_time)(float* milliseconds, EventHandle start, EventHandle end);

  // Unless `status` is success, throws a DeviceError that reads "cannot <action>".
  void check(Status status, const char* action) const;
};

// NVIDIA's driver, initialised. Throws DeviceError where it is absent or has no GPU.
EntryPoints load_entry_points();

}  // namespace graphynx::cuda
