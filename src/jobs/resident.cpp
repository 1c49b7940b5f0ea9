#include "jobs/resident.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <graphynx/resident.hpp>

#include "backends/gpu/allocation.hpp"
#include "backends/gpu/backend.hpp"
#include "backends/gpu/resident.hpp"
#include "columns/tables.hpp"
#include "jobs/registry.hpp"

namespace graphynx {
namespace {

gpu::Gpu& gpu_named(const std::string& device) {
  gpu::Gpu* gpu = gpu::gpu_of(*open_device(device));
  if (gpu == nullptr) throw DeviceError(device + " cannot keep columns", "use CUDA, HIP or OpenCL");
  return *gpu;
}

Column joined_on_device(std::span<const resident::Stretch> stretches, std::size_t index) {
  const Column& model = stretches[0].table->columns[index];
  Column whole(model.dtype, model.width);
  std::vector<detail::Region> regions;
  for (const auto& [table, first, rows] : stretches) {
    const Column& part = table->columns[index];
    whole.valid.insert(whole.valid.end(), part.valid.data() + first, part.valid.data() + first + rows);
    const detail::Region& all = part.resident->region;
    regions.push_back({all.memory, all.offset + first * row_bytes(part), rows * row_bytes(part)});
  }
  if (regions.size() == 1) {
    whole.resident = std::make_shared<DeviceData>(model.resident->device, regions[0], model.resident->ready);
    return whole;
  }
  gpu::Gpu& gpu = gpu_named(model.resident->device);
  const detail::Region to = gpu::allocate_region(gpu, whole.size() * row_bytes(whole));
  const gpu::Gpu::Lease channel = gpu.lease_channel();
  for (u64 filled = 0; const detail::Region& from : regions)
    channel->queue().copy(gpu::memory_of(to), std::exchange(filled, filled + from.bytes), gpu::memory_of(from),
                          from.offset, from.bytes);
  channel->queue().wait();
  whole.resident = std::make_shared<DeviceData>(model.resident->device, to);
  return whole;
}

Column taken_on_device(const Column& from, std::span<const u32> rows) {
  Column to(from.dtype, from.width);
  for (const u32 row : rows) to.valid.push_back(from.valid[row]);
  gpu::Gpu& gpu = gpu_named(from.resident->device);
  const gpu::Gpu::Lease channel = gpu.lease_channel();
  channel->reset(rows.size_bytes());
  const u64 rows_at = channel->allocate(rows.size_bytes());
  channel->queue().upload(channel->work(), rows_at, rows.data(), rows.size_bytes());
  to.resident = gpu::take_rows(gpu, *channel, from, rows_at, rows.size());
  channel->queue().wait();
  return to;
}

}  // namespace

Column on_host(Column column) {
  const std::shared_ptr<const DeviceData> data = std::exchange(column.resident, nullptr);
  if (!data) return column;
  if (data->ready) data->ready->wait();
  column.data.resize(data->region.bytes);
  if (column.data.empty()) return column;
  if (gpu::Gpu* gpu = gpu::gpu_of(*open_device(data->device))) {
    const gpu::Gpu::Lease channel = gpu->lease_channel();
    channel->queue().download(column.data.data(), gpu::memory_of(data->region), data->region.offset,
                              column.data.size());
    channel->queue().wait();
  } else {
    const std::size_t colon = data->device.find(':');
    detail::open_queue(data->device.substr(0, colon), std::stoul(data->device.substr(colon + 1)), false)
        ->download(column.data.data(), data->region);
  }
  if (column.dtype == DType::boolean) std::ranges::replace_if(column.data, [](char byte) { return byte != 0; }, 1);
  return column;
}

Column on_device(Column column, const std::string& device) {
  const std::string name = full_device_name(device);
  if (column.resident && column.resident->device == name) return column;
  column = on_host(std::move(column));
  if (name == host_device) return column;
  if (column.dtype.is_variable()) throw PipelineError("a column of " + column.dtype.name() + " cannot be on a GPU");
  gpu::Gpu& gpu = gpu_named(name);
  const detail::Region region = gpu::allocate_region(gpu, column.data.size());
  const gpu::Gpu::Lease channel = gpu.lease_channel();
  channel->queue().upload(gpu::memory_of(region), 0, column.data.data(), column.data.size());
  channel->queue().wait();
  column.data = std::vector<char>();
  column.resident = std::make_shared<DeviceData>(name, region);
  return column;
}

Column borrowed_column(const std::string& device, void* address, const TensorType& type, std::size_t rows, void* stream,
                       std::shared_ptr<const void> owner) {
  const std::string name = full_device_name(device);
  if (type.dtype.is_variable()) throw PipelineError("a column of " + type.dtype.name() + " cannot be on a GPU");
  const auto start = reinterpret_cast<u64>(address);
  if (start % type.dtype.size() != 0 || (start == 0 && rows != 0))
    throw PipelineError(fmt::format("{} is no address for {}", address, type.dtype.name()));
  Column column(type.dtype, type.row_width());
  column.valid.assign(rows, 1);
  gpu::Gpu& gpu = gpu_named(name);
  const std::size_t bytes = rows * row_bytes(column);
  // Kernels take an allocation to start at such a boundary, and choose wide loads by the offset alone.
  const u64 offset = start % 256;
  std::unique_ptr<gpu::Memory> memory = gpu.driver().borrow(start - offset, offset + bytes);
  if (!memory) throw DeviceError("memory on " + name + " has no address", "use `column_of` with a buffer");
  const auto allocation = std::make_shared<gpu::DriverAllocation>(gpu, std::move(memory));
  allocation->owner = std::move(owner);
  column.resident =
      std::make_shared<DeviceData>(name, detail::Region{allocation, offset, bytes}, gpu.driver().mark_of(stream));
  return column;
}

bool resident::is_possible_on(const std::string& device) { return gpu::gpu_of(*open_device(device)) != nullptr; }

void resident::move_to(Table& table, const std::string& device) {
  for (Column& column : table.columns) {
    if (!column.dtype.is_variable()) column = on_device(std::move(column), device);
  }
}

Table resident::joined(std::span<const Stretch> stretches) {
  Table whole;
  for (const Stretch& stretch : stretches) whole.rows += stretch.rows;
  for (const Column& model : stretches[0].table->columns) {
    const std::size_t index = whole.columns.size();
    if (model.resident) {
      whole.columns.push_back(joined_on_device(stretches, index));
      continue;
    }
    Column& column = whole.columns.emplace_back(model.dtype, model.width);
    column.data.reserve(whole.rows * row_bytes(column));
    for (const auto& [table, first, rows] : stretches) append_rows(column, table->columns[index], first, rows);
  }
  return whole;
}

Table resident::take(const Table& table, std::span<const u32> rows) {
  Table taken{{}, rows.size()};
  for (const Column& column : table.columns)
    taken.columns.push_back(column.resident ? taken_on_device(column, rows) : take_rows(column, rows));
  return taken;
}

}  // namespace graphynx
