#pragma once

#include "formats/csv/piece.hpp"
#include "graph/nodes.hpp"

namespace graphynx::csv {

// A repeated header and a comment may have the table's shape, so a fast path would take them
// as they stand. This adds them to the piece's odd records, which every device leaves to the host. With the step that
// will read the piece, it does not search for lines that the step cannot get wrong.
void flag_lookalikes(Piece& piece, bool may_have_quotes, const Read* read);

}  // namespace graphynx::csv
