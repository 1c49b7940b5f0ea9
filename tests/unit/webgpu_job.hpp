#pragma once

#include <graphynx/graphynx.hpp>

#include "backends/webgpu/device.hpp"
#include "io/file.hpp"
#include "unit/scratch_folder.hpp"
#include "unit/webgpu_fixture.hpp"

namespace graphynx::webgpu {

// The first adapter as a lesser one: `lesser:0` has no 64-bit types, and `lesser:1` has tiny limits.
class LesserBackend final : public Backend {
 public:
  static void add() {
    [[maybe_unused]] static const bool is_added = (register_backend(std::make_shared<LesserBackend>()), true);
  }

  std::string name() const override { return "lesser"; }
  std::vector<DeviceInfo> devices() override { return {}; }
  std::shared_ptr<Device> open(unsigned index) override {
    const Framework framework = Framework::shared();
    Limits limits = framework.limits();
    limits.binding_bytes = index == 1 ? 20'000 : limits.binding_bytes;
    limits.workgroups = index == 1 ? 3 : limits.workgroups;
    return std::make_shared<GraphDevice>(framework, index == 0 ? Features{} : framework.features(), limits);
  }
};

// Some steps between a read and a write, as the flow `main`.
class SmallJob {
 public:
  using Steps = std::function<Flow(const Flow&)>;

  explicit SmallJob(const std::string& csv, ReadOptions options = {})
      : input_(folder.write("in.csv", csv)), options_(std::move(options)) {
    LesserBackend::add();
  }

  Graph graph(const Steps& steps) const {
    GraphBuilder builder;
    steps(builder.read(input_, options_)).write(folder.path() / "out.csv").as("main");
    return builder.build();
  }

  std::string run(const Steps& steps, const RunOptions& options) {
    report = graphynx::run(graph(steps), options);
    return read_whole_file(folder.path() / "out.csv");
  }

  // Of the steps between the read and the write.
  std::vector<std::string> devices() const {
    std::vector<std::string> names;
    for (std::size_t i = 1; i + 1 < report.steps.size(); ++i) names.push_back(report.steps[i].device);
    return names;
  }

  ScratchFolder folder;
  Report report;

 private:
  std::filesystem::path input_;
  ReadOptions options_;
};

}  // namespace graphynx::webgpu
