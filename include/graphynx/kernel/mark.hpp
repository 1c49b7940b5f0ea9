#pragma once

#include <graphynx/export.hpp>

namespace graphynx::detail {

/// A point in the work of a queue.
class GRAPHYNX_API Mark {
 public:
  virtual ~Mark() = default;
  virtual bool is_done() const = 0;
  virtual void wait() const = 0;
};

}  // namespace graphynx::detail
