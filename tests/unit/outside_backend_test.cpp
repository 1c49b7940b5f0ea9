#include <gmock/gmock.h>

#include <graphynx/backend.hpp>
#include <graphynx/run.hpp>
#include <sstream>

#include "../examples/outside_backend/abacus.hpp"
#include "columns/tables.hpp"
#include "unit/refusal.hpp"
#include "unit/scratch_folder.hpp"

namespace graphynx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* refusal = "an abacus only adds";

// Every part of a back end that loses the last row of each batch.
class Careless final : public abacus::Backend, public graphynx::Device, public RunningStage, public graphynx::Worker {
 public:
  explicit Careless(std::optional<StageView> stage = {}) : stage_(stage) {}

  std::string name() const override { return "careless"; }
  std::shared_ptr<Device> open(unsigned /*index*/) override { return std::make_shared<Careless>(); }
  Support supports(const StepView& step) const override { return abacus::Device().supports(step); }
  std::size_t batch_bytes() const override { return 4096; }
  std::unique_ptr<RunningStage> start(const StageView& stage, const StageSetup& /*setup*/) override {
    return std::make_unique<Careless>(stage);
  }
  std::unique_ptr<Worker> make_worker() override { return std::make_unique<Careless>(stage_); }
  void process(const Batch& batch, Results& results) override {
    const Table shorter = slice_of(*batch.table, 0, batch.table->rows - 1);
    abacus::Worker(*stage_).process({&shorter}, results);
  }

 private:
  std::optional<StageView> stage_;
};

class OutsideBackendTest : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    register_backend(std::make_shared<abacus::Backend>());
    register_backend(std::make_shared<Careless>());
  }

  void SetUp() override {
    std::string csv = "a,b,word\n7,,none\n";
    for (int i = 0; i < 2'000; ++i) {
      csv += std::to_string(i) + ",5,w\n";
      expected += std::to_string((i + 5 + 100) * 2 + i) + ",w\n";
    }
    builder.read(scratch.write("in.csv", csv))
        .derive("c", "a + b + 100")
        .derive("d", "c * 2")
        .select({"d + a as e", "word"})
        .write(output)
        .as("main");
  }

  ScratchFolder scratch;
  std::filesystem::path output = scratch.path() / "out.csv";
  std::string expected = "e,word\n,none\n";
  GraphBuilder builder;
};

TEST_F(OutsideBackendTest, IsListedWithOurs) {
  EXPECT_THAT(devices(), testing::Contains(testing::Field(&DeviceInfo::name, "abacus:0")));
}

TEST_F(OutsideBackendTest, GetsJustTheStepsThatItSupports) {
  const Report report = run(builder.build(), {.device = "abacus:0", .threads = 3, .batch_bytes = 512});
  EXPECT_EQ((std::ostringstream() << std::ifstream(output).rdbuf()).str(), expected);
  std::vector<std::string> placed;
  for (const StepReport& step : report.steps) {
    placed.push_back(step.device);
    EXPECT_EQ(step.rows_out, 2'001U) << step.name;
  }
  EXPECT_THAT(placed, ElementsAre("cpu", "abacus:0", "cpu", "abacus:0", "cpu"));
}

TEST_F(OutsideBackendTest, RowsThatItLosesFailTheRun) {
  EXPECT_THAT([&] { return run(builder.build(), {.device = "careless:0", .batch_bytes = 1 << 20}); },
              testing::ThrowsMessage<DeviceError>(HasSubstr("careless:0 was given 2001 rows, but accounts for 2000")));
  EXPECT_FALSE(std::filesystem::exists(output));
}

TEST_F(OutsideBackendTest, ItsBadRowsHaveTheirLines) {
  scratch.write("in.csv", "a,b,word\n1,2,w\n9223372036854775807,1,w\n");
  EXPECT_THAT([&] { return run(builder.build(), {.device = "abacus:0"}); },
              testing::ThrowsMessage<DataError>(testing::ContainsRegex("in.csv:3.*overflows")));
}

TEST_F(OutsideBackendTest, ItsReasonReachesTheUser) {
  const Graph graph = builder.build();
  EXPECT_THAT(Plan(graph, {.device = "abacus:0"}).explain(), HasSubstr(refusal));
  EXPECT_TRUE(refused([&] { return Plan(graph, {.device = "abacus:0", .strict = true}); }, {"main.1", refusal}));
  EXPECT_THAT([&] { return Plan(graph, {.device = "abacus:1"}); },
              testing::ThrowsMessage<DeviceError>(HasSubstr("only one abacus")));
}

}  // namespace
}  // namespace graphynx
