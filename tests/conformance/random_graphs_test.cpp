// Steps in combinations that nobody thought of, against the reference. This is where the planner's passes meet.

#include <fmt/format.h>

#include "conformance/job.hpp"
#include "conformance/suite.hpp"
#include "support/reference_tables.hpp"
#include "support/samples.hpp"

namespace graphynx::test {
namespace {

CONFORMANCE_SUITE(RandomGraphs);

// A flow of integer columns, one of which is `k`, and the rows that it must hold.
struct Branch {
  Flow flow;
  Sheet rows;
  bool is_grouped = false;
  bool is_used = false;
};

class Grower {
 public:
  Grower(Job& job, int seed) : random_(seed) {
    const Generator values = sometimes_null(integers(-2, 12));
    const Sheet rows = random_sheet(seed, 40, {{"k", values}, {"a", values}, {"b", values}});
    branches.push_back({job.read(rows, {.rejects = job.rejects(), .keep_empty_rows = true}), rows});
  }

  void add_step() {
    Branch& parent = random_.one_in(4) ? any_branch() : branches.back();
    parent.is_used = true;
    Branch branch{parent.flow, parent.rows, parent.is_grouped};
    const std::vector steps = {&Grower::derive, &Grower::filter, &Grower::filter,    &Grower::select,
                               &Grower::join,   &Grower::join,   &Grower::aggregate, &Grower::sort};
    history += fmt::format("\n{} = {} ", branches.size(), &parent - branches.data());
    (this->*random_.pick(steps))(branch, random_.pick(branch.rows.names));
    if (random_.one_in(6)) {
      branch.flow.on("cpu");
      history += " on cpu";
    }
    branches.push_back(std::move(branch));
  }

  std::vector<Branch> branches;
  std::string history;

 private:
  Branch& any_branch() { return branches[random_.bits() % branches.size()]; }
  std::string new_name() const { return fmt::format("c{}", branches.size()); }

  void derive(Branch& branch, const std::string& column) {
    history += "derive from " + column;
    branch.flow = branch.flow.derive(new_name(), "coalesce(" + column + ", 3) - 1");
    branch.rows.names.push_back(new_name());
    const std::size_t at = branch.rows.position(column);
    for (Row& row : branch.rows.rows) row.emplace_back(spell(std::stoi(row[at].value_or("3")) - 1));
  }

  void filter(Branch& branch, const std::string& column) {
    // A negative value is a bad row in the cast, and that would stop the run after an aggregate.
    const bool can_fault = !branch.is_grouped && random_.one_in(2);
    const std::string condition = fmt::format("coalesce({}{}, 9) > 1", column, can_fault ? "::u32" : "");
    history += "filter " + condition;
    branch.flow = branch.flow.filter(condition);
    const std::size_t at = branch.rows.position(column);
    std::erase_if(branch.rows.rows, [&](const Row& row) { return row[at] && number(row[at]) <= 1; });
  }

  void select(Branch& branch, const std::string& column) {
    history += "select " + column + " as k, k";
    branch.flow = branch.flow.select({column + " as k", "k as " + new_name()});
    branch.rows = branch.rows.select({column, "k"});
    branch.rows.names = {"k", new_name()};
  }

  void join(Branch& branch, const std::string& column) {
    Branch& right = any_branch();
    if (branch.rows.rows.size() * right.rows.rows.size() > 10'000) return derive(branch, column);
    right.is_used = true;
    const JoinOptions options{
        .key = {"k"}, .how = random_.one_in(2) ? JoinKind::left : JoinKind::inner, .suffix = new_name()};
    history += fmt::format("{} join {}", options.how == JoinKind::left ? "left" : "inner", &right - branches.data());
    branch.flow = branch.flow.join(right.flow, options);
    branch.rows = reference::join(branch.rows, right.rows, options);
  }

  void aggregate(Branch& branch, const std::string& column) {
    history += "sum " + column;
    branch.flow = branch.flow.aggregate({"k"}, {{new_name(), "sum(" + column + ")"}});
    branch.rows = reference::aggregate(branch.rows, {"k"}, {{new_name(), reference::integer_sum, column}});
    branch.is_grouped = true;
  }

  void sort(Branch& branch, const std::string& column) {
    history += "sort " + column;
    branch.flow = branch.flow.sort({column});
    branch.rows = reference::sort(branch.rows, {{.column = column, .is_number = true}});
  }

  Random random_;
};

TEST_P(RandomGraphs, GiveWhatTheirStepsGiveOneAtATime) {
  // Each graph costs a GPU several compilations.
  const int seeds = GetParam() == "cpu" ? 300 : 20;
  for (int seed = 1; seed <= seeds && !HasFailure(); ++seed) {
    Job job(GetParam());
    Grower grower(job, seed);
    for (int i = 0; i < 8; ++i) grower.add_step();
    SCOPED_TRACE(fmt::format("seed {}:{}", seed, grower.history));

    Placement placement;
    Files expected;
    for (std::size_t i = 0; i < grower.branches.size(); ++i) {
      const Branch& branch = grower.branches[i];
      const std::string name = fmt::format("flow{}", i);
      branch.flow.as(name);
      if (i != 0) placement.anywhere.push_back(name);
      if (branch.is_used) continue;
      branch.flow.write(job.output(name + ".csv"));
      expected[name + ".csv"] = branch.rows.csv();
    }
    Outcome outcome;
    ASSERT_NO_THROW(outcome = job.run(placement));
    for (const auto& [file, csv] : expected) EXPECT_TRUE(same(outcome.text(file), csv)) << "in " << file;
  }
}

}  // namespace
}  // namespace graphynx::test
