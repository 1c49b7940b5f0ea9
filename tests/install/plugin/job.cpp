#include <graphynx/arrow.hpp>
#include <graphynx/backend.hpp>
#include <graphynx/batches.hpp>
#include <graphynx/devices.hpp>
#include <graphynx/divided_job.hpp>
#include <graphynx/error.hpp>
#include <graphynx/export.hpp>
#include <graphynx/file_options.hpp>
#include <graphynx/gpu.hpp>
#include <graphynx/graph.hpp>
#include <graphynx/graphynx.hpp>
#include <graphynx/grid.hpp>
#include <graphynx/inspect.hpp>
#include <graphynx/kernel.hpp>
#include <graphynx/kernel_step.hpp>
#include <graphynx/nn.hpp>
#include <graphynx/pipeline.hpp>
#include <graphynx/resident.hpp>
#include <graphynx/run.hpp>
#include <graphynx/scorer.hpp>
#include <graphynx/step_options.hpp>
#include <graphynx/table.hpp>
#include <graphynx/tensor.hpp>
#include <graphynx/types.hpp>
#include <graphynx/verify.hpp>
#include <ostream>

// All the public headers are above, so that the system's compiler must accept them.

extern "C" __attribute__((visibility("default"))) void run_job(const std::filesystem::path& input,
                                                               const std::string& expression, std::ostream& out) {
  gx::GraphBuilder job;
  job.read(input).derive("result", expression).write(input.parent_path() / "result.csv.zst").output("rows");
  const gx::Report report = gx::run(job.build(), {.device = "cpu", .threads = 2});
  out << report.tables.at("rows").columns.back().text(0);
}
