#include "io/streams.hpp"

#include <zlib-ng.h>
#include <zstd.h>

#include <algorithm>

#include "base/errors.hpp"

namespace graphynx {

class ByteStream::Decoder {
 public:
  struct Step {
    std::size_t read;
    std::size_t written;
    bool frame_ended;
    const char* problem;
  };

  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;
  virtual Step decode(std::string_view from, std::span<char> into) = 0;
};

namespace {

constexpr int gzip_window_bits = 15 + 16;
constexpr std::size_t largest_zlib_step = std::size_t{1} << 30;

void aim(zng_stream& stream, std::string_view from, std::span<char> into) {
  stream.next_in = reinterpret_cast<const u8*>(from.data());
  stream.avail_in = static_cast<u32>(from.size());
  stream.next_out = reinterpret_cast<u8*>(into.data());
  stream.avail_out = static_cast<u32>(into.size());
}

class GzipDecoder final : public ByteStream::Decoder {
 public:
  GzipDecoder() {
    if (zng_inflateInit2(&stream_, gzip_window_bits) != Z_OK) throw std::bad_alloc();
  }
  ~GzipDecoder() override { zng_inflateEnd(&stream_); }

  Step decode(std::string_view from, std::span<char> into) override {
    into = into.first(std::min(into.size(), largest_zlib_step));
    aim(stream_, from, into);
    const int status = zng_inflate(&stream_, Z_NO_FLUSH);
    Step step{from.size() - stream_.avail_in, into.size() - stream_.avail_out, status == Z_STREAM_END, nullptr};
    if (status < 0 && status != Z_BUF_ERROR) step.problem = stream_.msg != nullptr ? stream_.msg : "bad gzip data";
    if (step.frame_ended) zng_inflateReset(&stream_);
    return step;
  }

 private:
  zng_stream stream_{};
};

class ZstdDecoder final : public ByteStream::Decoder {
 public:
  ZstdDecoder() {
    if (!context_) throw std::bad_alloc();
  }

  Step decode(std::string_view from, std::span<char> into) override {
    ZSTD_inBuffer in{from.data(), from.size(), 0};
    ZSTD_outBuffer out{into.data(), into.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context_.get(), &out, &in);
    return {in.pos, out.pos, status == 0, ZSTD_isError(status) != 0 ? ZSTD_getErrorName(status) : nullptr};
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

bool starts_zstd(std::string_view magic) {
  const bool is_skippable_frame = magic.ends_with("\x2A\x4D\x18") && (magic[0] & 0xF0) == 0x50;
  return magic == "\x28\xB5\x2F\xFD" || is_skippable_frame;
}

void append_gzip_member(std::string_view bytes, std::string& out) {
  zng_stream stream{};
  if (zng_deflateInit2(&stream, 4, Z_DEFLATED, gzip_window_bits, 8, Z_DEFAULT_STRATEGY) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<zng_stream, decltype(&zng_deflateEnd)> owner(&stream, zng_deflateEnd);
  const std::size_t start = out.size();
  out.resize(start + zng_deflateBound(&stream, bytes.size()));
  aim(stream, bytes, std::span(out).subspan(start));
  ensure(zng_deflate(&stream, Z_FINISH) == Z_STREAM_END, "gzip outgrew its own bound");
  out.resize(start + stream.total_out);
}

}  // namespace

ByteStream::ByteStream(std::shared_ptr<ReadableFile> file) : file_(std::move(file)) {
  std::string magic(4, '\0');
  magic.resize(read_stored(magic));
  if (magic.starts_with("\x1F\x8B")) decoder_ = std::make_unique<GzipDecoder>();
  if (starts_zstd(magic)) decoder_ = std::make_unique<ZstdDecoder>();
  (decoder_ ? encoded_ : unread_) = std::move(magic);
}

ByteStream::ByteStream(ByteStream&&) noexcept = default;
ByteStream::~ByteStream() = default;

std::size_t ByteStream::read_stored(std::span<char> into) {
  const std::size_t got = file_->read(into);
  stored_bytes_read_ += got;
  return got;
}

std::size_t ByteStream::decode(std::span<char> into) {
  constexpr const char* hint = "fetch or write the file again";
  std::size_t written = 0;
  while (written < into.size()) {
    if (encoded_at_ == encoded_.size()) {
      encoded_.resize(std::size_t{128} << 10);
      encoded_.resize(read_stored(encoded_));
      encoded_at_ = 0;
      if (encoded_.empty() && between_frames_) break;
    }
    // Tapes and some archivers pad a file with zeros.
    if (between_frames_ && encoded_[encoded_at_] == '\0') {
      ++encoded_at_;
      continue;
    }
    const Decoder::Step step = decoder_->decode(std::string_view(encoded_).substr(encoded_at_), into.subspan(written));
    if (step.problem != nullptr) throw DataError(file_->name() + " is damaged: " + step.problem, hint);
    if (encoded_.empty() && step.written == 0 && !step.frame_ended) {
      throw DataError(file_->name() + " is cut short: it ends in the middle of its compressed data", hint);
    }
    encoded_at_ += step.read;
    written += step.written;
    between_frames_ = step.frame_ended;
  }
  return written;
}

std::size_t ByteStream::read(std::span<char> into) {
  const std::size_t again = unread_.copy(into.data(), into.size(), unread_at_);
  unread_at_ += again;
  into = into.subspan(again);
  if (transcoder_) return again + transcode(into);
  return again + (decoder_ ? decode(into) : read_stored(into));
}

void ByteStream::decode_from(const std::string& encoding) {
  transcoder_.emplace(encoding);
  foreign_ = unread_.substr(unread_at_);
  unread_.clear();
  unread_at_ = 0;
}

std::size_t ByteStream::transcode(std::span<char> into) {
  constexpr std::size_t step = std::size_t{32} << 10;
  std::size_t written = 0;
  while (written < into.size() && !has_ended_) {
    const std::size_t start = foreign_.size();
    foreign_.resize(start + step);
    const std::span<char> room = std::span(foreign_).subspan(start);
    foreign_.resize(start + (decoder_ ? decode(room) : read_stored(room)));
    has_ended_ = foreign_.size() < start + step;
    unread_.clear();
    transcoder_->convert(foreign_, has_ended_, unread_);
    unread_at_ = unread_.copy(into.data() + written, into.size() - written);
    written += unread_at_;
  }
  return written;
}

bool ByteStream::append_to(std::string& text, std::size_t bytes) {
  const std::size_t start = text.size();
  text.resize(start + bytes);
  text.resize(start + read(std::span(text).subspan(start)));
  return text.size() == start + bytes;
}

void ByteStream::unread(std::string bytes) {
  unread_ = std::move(bytes) + unread_.substr(unread_at_);
  unread_at_ = 0;
}

void ByteStream::skip(u64 bytes) {
  for (std::string skipped; bytes > 0; bytes -= skipped.size()) {
    skipped.clear();
    if (!append_to(skipped, std::min<u64>(bytes, 1 << 20))) return;
  }
}

Compression compression_for(const std::filesystem::path& path) {
  if (path.extension() == ".gz") return Compression::gzip;
  return path.extension() == ".zst" || path.extension() == ".zstd" ? Compression::zstd : Compression::none;
}

std::string compress_frame(Compression compression, std::string_view bytes) {
  if (compression == Compression::none) return std::string(bytes);
  std::string frame;
  if (compression == Compression::gzip) {
    for (std::size_t at = 0; at == 0 || at < bytes.size(); at += largest_zlib_step) {
      append_gzip_member(bytes.substr(at, largest_zlib_step), frame);
    }
    return frame;
  }
  frame.resize(ZSTD_compressBound(bytes.size()));
  const std::size_t size = ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), ZSTD_CLEVEL_DEFAULT);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  frame.resize(size);
  return frame;
}

}  // namespace graphynx
