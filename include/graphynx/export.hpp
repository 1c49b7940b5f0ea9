#pragma once

#define GRAPHYNX_API __attribute__((visibility("default")))

namespace graphynx {}
namespace gx = graphynx;
