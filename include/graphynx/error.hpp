#pragma once

#include <graphynx/export.hpp>
#include <stdexcept>
#include <string>

namespace graphynx {

/// The base of all that graphynx throws. `what()` is the message, then the hint on a line of its own.
class GRAPHYNX_API Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, const std::string& hint = {});

  /// Where it went wrong, and what.
  std::string message() const;
  /// What to do about it. May be empty.
  std::string hint() const;

 private:
  std::size_t message_size_;
};

/// The graph, pipeline file or options are wrong.
class GRAPHYNX_API PipelineError : public Error {
 public:
  using Error::Error;
};

/// A bad row stopped the run, or an input is not what it claims to be.
class GRAPHYNX_API DataError : public Error {
 public:
  using Error::Error;
};

/// The operating system refused a read or a write.
class GRAPHYNX_API IoError : public Error {
 public:
  using Error::Error;
};

/// A device is absent, or its driver failed.
class GRAPHYNX_API DeviceError : public Error {
 public:
  using Error::Error;
};

/// The caller asked the run to stop.
class GRAPHYNX_API Cancelled : public Error {
 public:
  using Error::Error;
};

/// A broken invariant: a fault of graphynx, never of the user.
class GRAPHYNX_API InternalError : public Error {
 public:
  using Error::Error;
};

}  // namespace graphynx
