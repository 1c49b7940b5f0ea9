#include "graph/steps/support.hpp"

// `sample`: keeps rows by chance.
namespace graphynx {
namespace {

Step::Action parse_sample(const Item& step, const StepContext& /*context*/) {
  SampleOptions options;
  for (const Item& entry : step.entries()) {
    if (entry.key == "fraction") options.fraction = entry.number();
    if (entry.key == "rows") options.rows = entry.count(0);
    if (entry.key == "seed") options.seed = entry.count(0);
  }
  return SampleStep{options};
}

void bind_step(StepBinder& binder, const SampleStep& step) {
  const auto& [fraction, rows, seed] = step.options;
  if (fraction.has_value() == rows.has_value()) throw PipelineError("it needs one of `fraction` and `rows`");
  if (fraction && !(*fraction >= 0 && *fraction <= 1)) throw PipelineError("`fraction` must be from 0 to 1");
  binder.add_node(binder.flow(), Slice{0, rows, fraction, seed});
}

}  // namespace

constinit const StepKind<SampleStep> SampleStep::kind{
    .name = "sample",
    .forms = {{.name = "sample",
               .parse = parse_sample,
               .keys = "fraction rows seed",
               .takes = "`fraction` or `rows`, and `seed`, which is 0 unless given. A seed picks the same rows on "
                        "every device and in every version"}},
    .bind = bind_step,
    .scope = RowScope::place,
};

Flow Flow::sample(SampleOptions options) const { return {builder_, builder_->add(SampleStep{options}, {step_})}; }

}  // namespace graphynx
