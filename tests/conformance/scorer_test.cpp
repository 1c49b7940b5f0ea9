#include <gmock/gmock.h>

#include <graphynx/graphynx.hpp>
#include <graphynx/resident.hpp>
#include <latch>
#include <numeric>
#include <thread>

#include "conformance/job.hpp"
#include "conformance/suite.hpp"
#include "unit/refusal.hpp"

namespace graphynx::test {
namespace {

using testing::ElementsAre;

CONFORMANCE_SUITE(Serving);

const Schema request_schema{{"item", TensorType::column(DType::text)}, {"qty", TensorType::column(DType::i32)}};

Table request_of(const std::vector<std::pair<std::string, std::int32_t>>& rows) {
  Table table{{Column(DType::text), Column(DType::i32)}, rows.size()};
  table.columns[1].resize(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    table.columns[0].append_text(rows[row].first);
    table.columns[1].values<std::int32_t>()[row] = rows[row].second;
  }
  return table;
}

template <class T>
std::vector<T> numbers_in(const Column& column) {
  const Column here = on_host(column);
  return {here.values<T>().begin(), here.values<T>().end()};
}

Names texts_in(const Column& column) {
  Names texts;
  for (std::size_t row = 0; row < column.size(); ++row) texts.emplace_back(column.text(row));
  return texts;
}

// A quantity of 2^30 overflows.
Flow priced(Job& job) {
  const Flow prices = job.read("item,price\ntea,3\npot,20\npot,25\n", {.types = {{"price", DType::i32}}});
  return job.builder.input("request", request_schema).join(prices, {.key = {"item"}}).derive("cost", "qty * price");
}

TEST_P(Serving, ABadRowDoesNotFailItsBatch) {
  Job job(GetParam());
  priced(job).filter("cost > 3").as("costs");
  const Scorer scorer(job.builder, {.columns = {"cost", "item", "cost as again"}}, job.options);
  std::filesystem::remove(job.input("in1.csv", ""));

  const Scores scores =
      scorer.score(request_of({{"tea", 1 << 30}, {"pot", 2}, {"\xFF", 1}, {"tea", 1}, {"cup", 9}, {"tea", 5}}));
  EXPECT_THAT(numbers_in<std::int32_t>(scores.rows.columns.at(0)), ElementsAre(40, 50, 15));
  EXPECT_THAT(texts_in(scores.rows.columns.at(1)), ElementsAre("pot", "pot", "tea"));
  EXPECT_EQ(scores.rows.columns.at(2).data, scores.rows.columns.at(0).data);
  EXPECT_THAT(scores.index, ElementsAre(1, 1, 5));
  EXPECT_THAT(numbers_in<std::uint64_t>(scores.bad_rows.columns.at(0)), ElementsAre(0, 2));
  EXPECT_THAT(texts_in(scores.bad_rows.columns.at(1)), ElementsAre("costs.3", "costs.1"));
  EXPECT_EQ(scorer.score(request_of({})).rows.columns.size(), 3);
  EXPECT_TRUE(refused([&] { scorer.score(Table{}); }, {"has 0 columns"}));
}

TEST_P(Serving, StepsOverAllRowsSeeEachRequestAloneIfAsked) {
  Job job(GetParam());
  const Flow costs = priced(job);
  const Flow totals = costs.aggregate({"item"}, {{"total", "sum(cost)"}}).as("totals");
  costs.join(totals, {.key = {"item"}}).sort({"total", "cost desc"}).select({"total - cost as rest"}).as("rests");
  job.read("item\npot\ncup\n").join(totals, {.key = {"item"}, .how = JoinKind::anti}).as("unsold");
  const Scorer by_item(job.builder, {.flow = "totals"}, job.options);
  EXPECT_TRUE(refused([&] { Scorer(job.builder, {.flow = "rests"}); }, {"(join)", "within_request"}));
  const Scorer rests(job.builder, {.flow = "rests", .within_request = true}, job.options);
  for (const int qty : {1, 2}) {
    const Table request = request_of({{"pot", qty}, {"tea", 1 << 30}, {"tea", qty}});
    const Scores summed = by_item.score(request);
    EXPECT_THAT(numbers_in<std::int64_t>(summed.rows.columns.at(1)), ElementsAre(45 * qty, 3 * qty));
    EXPECT_THAT(numbers_in<std::uint64_t>(summed.bad_rows.columns.at(0)), ElementsAre(1));
    EXPECT_TRUE(summed.index.empty());
    const Scores sorted = rests.score(request);
    EXPECT_THAT(numbers_in<std::int64_t>(sorted.rows.columns.at(0)), ElementsAre(0, 20 * qty, 25 * qty));
    EXPECT_THAT(sorted.index, ElementsAre(2, 0, 0));
  }
  EXPECT_TRUE(refused([&] { Scorer(job.builder); }, {"which flow", "rests"}));
  EXPECT_TRUE(refused([&] { Scorer(job.builder, {.flow = "unsold"}); }, {"only the table that the flow starts with"}));
}

TEST_P(Serving, ARequestMeetsTheGroupsThatAFitFroze) {
  const auto add_steps = [](Job& job) {
    const Flow rows = job.builder.input("request", request_schema);
    const Flow totals = rows.aggregate({"item"}, {{"most", "max(qty)"}}).as("totals");
    return rows.join(totals, {.key = {"item"}}).as("joined");
  };
  Job training(GetParam());
  add_steps(training).select({"most", "count(*) over (partition by item) as n"}).as("scores");
  EXPECT_TRUE(training.builder.needs_fit());
  const FitReport fit =
      training.builder.fit(training.options, {{"request", request_of({{"tea", 1}, {"pot", 2}, {"tea", 7}})}});
  EXPECT_FALSE(training.builder.needs_fit());
  const Table request = request_of({{"tea", 100}, {"pot", 100}});
  const Scorer scorer(training.builder, {.flow = "scores"}, training.options);
  const Scores scores = scorer.score(request);
  EXPECT_THAT(numbers_in<std::int32_t>(scores.rows.columns.at(0)), ElementsAre(7, 2));
  EXPECT_THAT(numbers_in<std::int64_t>(scores.rows.columns.at(1)), ElementsAre(2, 1));
  EXPECT_THAT(scores.index, ElementsAre(0, 1));
  EXPECT_EQ(Scorer(training.builder, {.flow = "totals"}, training.options).score(request).rows.rows, 2);

  Job later(GetParam());
  add_steps(later).frozen(fit.frozen.at(0).second);
  const Scores again = Scorer(later.builder, {.columns = {"most"}}, later.options).score(request);
  EXPECT_THAT(numbers_in<std::int32_t>(again.rows.columns.at(0)), ElementsAre(7, 2));
}

TEST_P(Serving, IntegersWillDoForAColumnThatAFitMadeFloats) {
  Job job(GetParam());
  job.read("qty\n0\n4\n").fitted(Fitting::min_max, {"qty"});
  job.builder.fit(job.options);
  const Scorer scorer(job.builder, {}, job.options);
  EXPECT_EQ(scorer.input_schema().at(0).type.dtype, DType::f64);
  const Scores scores = scorer.score({{Column::of(std::vector<std::int64_t>{1})}, 1});
  EXPECT_THAT(numbers_in<double>(scores.rows.columns.at(0)), ElementsAre(0.25));
}

TEST_P(Serving, ThreadsShareOneScorer) {
  Job job(GetParam());
  priced(job).select({"cost"});
  std::optional<Scorer> scorer(std::in_place, job.builder, ScorerOptions{}, job.options);
  const auto check = [](const Scores& scores, int qty) {
    EXPECT_THAT(numbers_in<std::int32_t>(scores.rows.columns.at(0)), ElementsAre(3 * qty));
  };
  std::vector<std::jthread> callers;
  for (int first = 0; first < 400; first += 100) {
    callers.emplace_back([&, first] {
      for (int qty = first; qty < first + 30; ++qty) check(scorer->score(request_of({{"tea", qty}})), qty);
    });
  }
  callers.clear();
  std::vector<std::future<Scores>> promised;
  std::latch called(20);
  for (int qty = 0; qty < 20; ++qty) {
    promised.push_back(scorer->score_async(request_of({{"tea", qty}})));
    scorer->score_async(request_of({{"tea", qty}}), [&, qty](std::future<Scores> done) {
      check(done.get(), qty);
      called.count_down();
    });
  }
  std::future<Scores> malformed = scorer->score_async({});
  scorer.reset();
  EXPECT_TRUE(called.try_wait());
  for (int qty = 0; qty < 20; ++qty) check(promised[qty].get(), qty);
  EXPECT_THROW(malformed.get(), PipelineError);
}

template <class Target>
void check_resident_request(const std::string& device, std::size_t rows) {
  GraphBuilder builder;
  builder.input("request", {{"n", TensorType::column(DType::i16)}, {"x", TensorType::column(DType::f32, 2)}})
      .filter("n % 5 <> 0")
      .tensor("y", {"x[2] - x[1]", "n"})
      .select({"y", "n", "n < 0 as is_low", "cast(x[1] / 1e6 as f16) as half"});
  const Scorer scorer(builder, {.resident = true}, {.device = device, .strict = true});
  std::vector<std::int16_t> numbers(rows);
  std::vector<float> pairs(2 * rows + 2);
  std::iota(pairs.begin(), pairs.end(), -2.0F);
  std::vector<float> expected;
  for (std::size_t row = 0; row < rows; ++row) {
    numbers[row] = static_cast<std::int16_t>(static_cast<int>(row % 1000) - 500);
    if (row % 5 != 0) expected.insert(expected.end(), {1, static_cast<float>(numbers[row])});
  }

  const Stream<Target> stream(std::stoul(device.substr(device.find(':') + 1)));
  // The copy has only been queued when the request is made.
  const auto queued = stream.template allocate<std::int16_t>(rows);
  stream.copy(stream.upload(numbers), queued);
  const Scores scores =
      scorer.score({{column_of(queued, stream), column_of(stream.upload(pairs).slice(2, 2 * rows), stream, 2)}, rows});
  for (const Column& column : scores.rows.columns) EXPECT_EQ(column.resident != nullptr, !device.starts_with("webgpu"));
  EXPECT_TRUE(stream.download(buffer_of<float>(scores.rows.columns.at(0), stream)) == expected);
  EXPECT_EQ(numbers_in<std::int16_t>(scores.rows.columns.at(1)).at(0), -499);
  EXPECT_EQ(numbers_in<std::uint8_t>(scores.rows.columns.at(2)).at(0), 1);
  EXPECT_EQ(scores.index.back(), rows - 1);
}

TEST_P(Serving, RequestsAndResultsStayOnTheDevice) {
  const std::string& device = GetParam();
  if (device == "cpu") GTEST_SKIP() << "the host is no device";
  // The larger is more than one batch.
  for (const std::size_t rows : {7, 1'200'003}) {
    if (device.starts_with("cuda")) check_resident_request<Cuda>(device, rows);
    if (device.starts_with("hip")) check_resident_request<Hip>(device, rows);
    if (device.starts_with("opencl")) check_resident_request<OpenCl>(device, rows);
    if (device.starts_with("webgpu") && rows < 100) check_resident_request<WebGpu>(device, rows);
  }
}

}  // namespace
}  // namespace graphynx::test
