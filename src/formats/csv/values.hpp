#pragma once

#include "core/cells.hpp"
#include "graph/source.hpp"
