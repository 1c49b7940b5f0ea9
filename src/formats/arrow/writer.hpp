#pragma once

#include "formats/arrow/module.hpp"
#include "formats/format_writer.hpp"

// The parts of `Format` for the formats that the module writes.
namespace graphynx::arrow {

// The first of the choices is the default.
void complete_compression(WriteStep& write, const std::vector<std::string>& choices);
// The module encodes whole row groups, so rows reach its writer as they are.
EncodedRows pass_rows(const Write& write, const Chunk& rows);
std::unique_ptr<FormatWriter> make_writer(Codec Module::* codec, const Write& write, unsigned threads,
                                          FormatWriter::Sink sink);

}  // namespace graphynx::arrow
