#include "backends/gpu/sources.hpp"

#include "backends/gpu/embedded.hpp"

namespace graphynx::gpu {
namespace {

std::string concatenate(std::initializer_list<std::string_view> files) {
  std::string source;
  for (const std::string_view file : files) source.append(embedded_source(file)).append("\n");
  return source;
}

}  // namespace

const std::string& row_functions() {
  static const std::string source =
      concatenate({"layout.h", "base.h", "arithmetic.h", "calendar.h", "text.h", "cells.h", "rows.h"});
  return source;
}

const std::string& library_source() {
  static const std::string source =
      row_functions() + concatenate({"accumulators.h", "scan.h", "floats.h", "records.h", "fields.h", "groups.h"});
  return source;
}

}  // namespace graphynx::gpu
