#pragma once

#include "graph/nodes.hpp"

// An aggregate over a whole partition, such as `avg(y) over (partition by m)`, is a join with groups by another name.
// A fit freezes it likewise.
namespace graphynx {

bool takes_whole_group(const Window::Function& function);

// These go by the step's text alone.
bool has_windows(const Step& step);
bool has_group_windows(const Step& step);

// The names of the partition's keys, among the texts of a window's table.
std::vector<std::string> frozen_window_keys(const std::vector<std::string>& texts);

// In a frozen step, such windows become joins with its tables. A step that `lists_groups` gains an output for each.
void rewrite_group_windows(TypedGraph& graph, const Script& script);

}  // namespace graphynx
