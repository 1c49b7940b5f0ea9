#pragma once

#include "frontends/yaml/steps.hpp"

// The kinds of step that may take tables and functions from the calling program, or give it rows.
namespace graphynx::pipeline {

Flow read(const Item& step, const StepContext& context);
Flow input(const Item& step, const StepContext& context);
Flow output(const Flow& flow, const Item& step, const StepContext& context);
Flow call(const Flow& flow, const Item& step, const StepContext& context);

}  // namespace graphynx::pipeline
