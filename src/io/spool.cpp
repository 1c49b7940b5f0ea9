#include "io/spool.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace graphynx {

void Spool::put(std::string_view bytes) {
  tail_ += bytes;
  if (tail_.size() <= budget_) return;
  if (!file_) file_ = File::temporary();
  file_->write(tail_);
  spilled_ += tail_.size();
  tail_.clear();
}

void Spool::get(std::span<char> into) {
  while (!into.empty() && read_ < spilled_) {
    if (read_ == window_start_ + window_.size()) {
      window_start_ = read_;
      window_.resize(std::min<u64>(spilled_ - read_, 64 << 10));
      if (file_->read_at(read_, window_) != window_.size()) throw IoError(file_->name() + " was cut short");
    }
    const std::size_t copied = window_.copy(into.data(), into.size(), read_ - window_start_);
    read_ += copied;
    into = into.subspan(copied);
  }
  if (into.empty()) return;
  ensure(tail_.copy(into.data(), into.size(), read_ - spilled_) == into.size(), "a spool was read past its end");
  read_ += into.size();
}

u64 Spool::get_number() {
  u64 number = 0;
  get({reinterpret_cast<char*>(&number), sizeof number});
  return number;
}

}  // namespace graphynx
