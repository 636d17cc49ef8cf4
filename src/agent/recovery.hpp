#pragma once

#include "agent/turn.hpp"

namespace engine {

/// Changes what a turn sends its model after a failed call, so that the next may succeed. One serves for all
/// the tries at one reply, and comes to an end.
class Recovery {
 public:
  explicit Recovery(Turn& turn) : turn_(turn) {}

  /// Returns whether to ask again.
  Async<Result<bool>> after(Error failure);

 private:
  bool ask_for_an_answer();
  bool fall_back_to_output_tool(const Error& failure);

  Turn& turn_;
  int compactions_ = 0;
  bool has_asked_for_answer_ = false;
};

}  // namespace engine
