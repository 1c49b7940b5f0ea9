// A back end that is written against the public header alone, as one from outside the project would be.

#include <gmock/gmock.h>

#include <algorithm>
#include <graphynx/backend.hpp>
#include <graphynx/run.hpp>
#include <map>
#include <sstream>

#include "unit/refusal.hpp"
#include "unit/scratch_folder.hpp"

namespace graphynx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* refusal = "an abacus only adds";
bool drops_a_row = false;

bool is_sum(const ExpressionView& expression) {
  if (expression.dtype() != DType::i64) return false;
  return expression.function().empty() ||
         (expression.function() == "+" && std::ranges::all_of(expression.arguments(), is_sum));
}

class AbacusWorker final : public Worker {
 public:
  explicit AbacusWorker(const StageView& stage) : stage_(stage) {}

  void process(const Batch& batch, Results& results) override {
    const std::vector<ColumnRef> inputs = stage_.inputs();
    for (std::size_t i = 0; i < inputs.size(); ++i) columns_.insert_or_assign(inputs[i].id, batch.table->columns[i]);
    rows_ = batch.table->rows - (drops_a_row ? 1 : 0);
    for (const StepView& step : stage_.steps()) {
      const std::vector<ExpressionView> values = step.expressions();
      for (std::size_t i = 0; i < values.size(); ++i)
        columns_.insert_or_assign(step.columns()[i].id, evaluate(values[i]));
      results.count_rows(step.id(), rows_);
    }
    const std::vector<StageView::Output> outputs = stage_.outputs();
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      Table table{.columns = {}, .rows = rows_};
      for (const ColumnRef& column : outputs[i].columns) table.columns.push_back(columns_.at(column.id));
      results.emit(i, std::move(table));
    }
  }

 private:
  // It leaves out the check for overflow, which the numbers of these tests cannot reach.
  Column evaluate(const ExpressionView& expression) const {
    if (expression.column()) return columns_.at(*expression.column());
    Column sum(DType::i64);
    sum.resize(rows_);
    const auto add = [&](const Column& term, std::size_t stride) {
      for (std::size_t row = 0; row < rows_; ++row) {
        sum.values<std::int64_t>()[row] += term.values<std::int64_t>()[row * stride];
        sum.valid[row] &= term.valid[row * stride];
      }
    };
    if (const std::optional<Column> literal = expression.literal()) add(*literal, 0);
    for (const ExpressionView& argument : expression.arguments()) add(evaluate(argument), 1);
    return sum;
  }

  StageView stage_;
  std::map<std::uint32_t, Column> columns_;
  std::size_t rows_ = 0;
};

class AbacusStage final : public RunningStage {
 public:
  explicit AbacusStage(const StageView& stage) : stage_(stage) {}
  std::unique_ptr<Worker> make_worker() override { return std::make_unique<AbacusWorker>(stage_); }

 private:
  StageView stage_;
};

class Abacus final : public Device {
 public:
  Support supports(const StepView& step) const override {
    return step.operation() == "project" && std::ranges::all_of(step.expressions(), is_sum) ? Support::yes()
                                                                                            : Support::no(refusal);
  }
  std::size_t batch_bytes() const override { return 4096; }
  std::unique_ptr<RunningStage> start(const StageView& stage, const StageSetup& /*setup*/) override {
    for (const StepView& step : stage.steps()) started.push_back(step.name());
    return std::make_unique<AbacusStage>(stage);
  }

  std::vector<std::string> started;
};

class AbacusBackend final : public Backend {
 public:
  std::string name() const override { return "abacus"; }
  std::vector<DeviceInfo> devices() override { return {{.name = "abacus:0", .usable = true, .description = "beads"}}; }
  std::shared_ptr<Device> open(unsigned index) override {
    if (index != 0) throw DeviceError("there is only one abacus");
    return abacus;
  }

  static inline const auto abacus = std::make_shared<Abacus>();
};

class OutsideBackendTest : public testing::Test {
 protected:
  static void SetUpTestSuite() { register_backend(std::make_shared<AbacusBackend>()); }

  void SetUp() override {
    AbacusBackend::abacus->started.clear();
    drops_a_row = false;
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
  EXPECT_THAT(AbacusBackend::abacus->started, testing::UnorderedElementsAre("main.2", "main.4"));
  std::vector<std::string> placed;
  for (const StepReport& step : report.steps) {
    placed.push_back(step.device);
    EXPECT_EQ(step.rows_out, 2'001U) << step.name;
  }
  EXPECT_THAT(placed, ElementsAre("cpu", "abacus:0", "cpu", "abacus:0", "cpu"));
}

TEST_F(OutsideBackendTest, RowsThatItLosesFailTheRun) {
  drops_a_row = true;
  EXPECT_THAT([&] { return run(builder.build(), {.device = "abacus:0", .batch_bytes = 1 << 20}); },
              testing::ThrowsMessage<DeviceError>(HasSubstr("abacus:0 was given 2001 rows, but accounts for 2000")));
  EXPECT_FALSE(std::filesystem::exists(output));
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
