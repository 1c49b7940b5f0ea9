#include "formats/foreign_formats.hpp"

#include <algorithm>

namespace graphynx {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view save_it = "save it as CSV, JSON, Parquet, Arrow IPC or .npy";
constexpr std::string_view unpack_it = "unpack it first; only gzip and zstd are read as they are";
constexpr std::string_view decode_it =
    "decode it in Python, with `map_batches` over a column of paths, or save its values as .npy or Parquet";
constexpr std::string_view decrypt_it = "decrypt it with its keys first";

// Each signature is long enough not to be the start of a header, as `PARE` or `BM` alone would be.
constexpr ForeignFormat foreign_formats[] = {
    {"PARE\x15", "encrypted Parquet", decrypt_it},
    {"PARE???\0"sv, "encrypted Parquet", decrypt_it},
    {"age-encryption.org/", "encrypted with age", decrypt_it},
    {"-----BEGIN PGP MESSAGE", "encrypted with PGP", decrypt_it},

    {"\x89PNG\r\n", "a PNG image", decode_it},
    {"\xFF\xD8\xFF", "a JPEG image", decode_it},
    {"GIF87a", "a GIF image", decode_it},
    {"GIF89a", "a GIF image", decode_it},
    {"II*\0"sv, "a TIFF image", decode_it},
    {"MM\0*"sv, "a TIFF image", decode_it},
    {"II+\0\x08\0"sv, "a TIFF image", decode_it},
    {"BM????\0\0\0\0"sv, "a BMP image", decode_it},
    {"RIFF????WEBP", "a WebP image", decode_it},
    {"\0\0\0?ftypavi"sv, "an AVIF image", decode_it},
    {"\0\0\0?ftyphei"sv, "a HEIF image", decode_it},
    {"\0\0\0?ftypmif"sv, "a HEIF image", decode_it},
    {"\0\0\0\x0CjP  "sv, "a JPEG 2000 image", decode_it},
    {"<svg", "an SVG image", decode_it, true},
    {"\0\0\0?ftyp"sv, "an MP4 or QuickTime video", decode_it},
    {"\x1A\x45\xDF\xA3", "a Matroska or WebM video", decode_it},
    {"RIFF????AVI ", "an AVI video", decode_it},
    {"RIFF????WAVE", "WAV audio", decode_it},
    {"fLaC\0"sv, "FLAC audio", decode_it},
    {"OggS\0"sv, "Ogg audio", decode_it},
    {"ID3\x03", "MP3 audio", decode_it},
    {"ID3\x04", "MP3 audio", decode_it},

    {"PK\x03\x04", "a zip archive, such as .xlsx, .ods or .npz", save_it},
    {"\xFD\x37zXZ", "xz", unpack_it},
    {"BZh?1AY&SY", "bzip2", unpack_it},
    {"\x04\x22\x4D\x18", "LZ4", unpack_it},
    {"\xFF\x06\0\0sNaPpY"sv, "Snappy", unpack_it},
    {"7z\xBC\xAF\x27\x1C", "a 7-Zip archive", unpack_it},
    {"Rar!\x1A\x07", "a RAR archive", unpack_it},

    {"\xD0\xCF\x11\xE0", "an Excel workbook (.xls)", save_it},
    {"SQLite format 3", "an SQLite database", save_it},
    {"????????DUCK?\0\0\0"sv, "a DuckDB database", save_it},
    {"\0\x01\0\0Standard "sv, "an Access database", save_it},
    {"\x89HDF\r\n", "HDF5", save_it},
    {"CDF\x01", "NetCDF", save_it},
    {"CDF\x02", "NetCDF", save_it},
    {"MATLAB ?.? MAT-file", "a MATLAB file", save_it},
    {"$FL?@(#)", "an SPSS file", save_it},
    {"<stata_dta>", "a Stata file", save_it},
    {"\0\0\0\0\0\0\0\0\0\0\0\0\xC2\xEA\x81\x60"sv, "a SAS data set", save_it},
    {"RDX?\nX\n", "an R data file", save_it},
    {"X\n\0\0\0"sv, "an R data file", save_it},
    {"Obj\x01", "Avro", save_it},
    {"FEA1\0"sv, "Feather version 1", save_it},
    {"ORC\x0A\x06", "ORC", save_it},
    {"\x80\x04\x95", "a Python pickle", save_it},
    {"\x80\x05\x95", "a Python pickle", save_it},
    {"GGUF?\0\0\0"sv, "a GGUF model", save_it},
    {"????\0\0\0\0{\""sv, "a safetensors file", save_it},
    {"\x7F\x45LF", "a program", "check the path"},
    {"%PDF-", "a PDF", save_it},
    {"<?xml ", "XML", save_it, true},
    {"<!DOCTYPE html", "a web page", save_it, true},
    {"<!doctype html", "a web page", save_it, true},
    {"<html", "a web page", save_it, true},
    {"version https://git-lfs", "a Git LFS pointer", "fetch the file itself with `git lfs pull`", true},
};

// These two have their signatures further in.
constexpr std::pair<std::size_t, ForeignFormat> later_signatures[] = {
    {128, {"DICM\x02\0"sv, "a DICOM image", decode_it}},
    {256, {"\0ustar"sv, "a tar archive", unpack_it}},
};

bool has_signature(std::string_view bytes, const ForeignFormat& format) {
  return std::ranges::equal(format.signature, bytes.substr(0, format.signature.size()),
                            [](char wanted, char byte) { return wanted == '?' || wanted == byte; });
}

}  // namespace

std::optional<ForeignFormat> foreign_format_of(std::string_view head) {
  for (const auto& [offset, format] : later_signatures) {
    if (head.size() > offset && has_signature(head.substr(offset), format)) return format;
  }
  for (const ForeignFormat& format : foreign_formats) {
    if (has_signature(head, format)) return format;
  }
  return {};
}

}  // namespace graphynx
