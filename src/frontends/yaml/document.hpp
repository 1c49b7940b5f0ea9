#pragma once

#include <graphynx/pipeline.hpp>

#include "graph/options/item.hpp"

namespace graphynx::pipeline {

Item item_of(const PipelineItem& root);

}  // namespace graphynx::pipeline
