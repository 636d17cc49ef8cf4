#pragma once

#include "agent/turn.hpp"

namespace engine::agent {

/// Changes what a turn sends its model after a failed call, so that the next may succeed. One instance covers
/// all attempts at a reply, and allows a bounded number of them.
class Recovery {
 public:
  explicit Recovery(Turn& turn) : turn_(turn) {}

  /// Returns whether to ask again.
  Async<Result<bool>> after(Error failure);

  /// Makes the changes that last only for these tries, and so are not in the journal.
  void adjust(llm::ModelRequest& request) const;

 private:
  bool lower_output_limit(const Error& overflow);
  bool ask_for_an_answer();
  bool fall_back_to_output_tool(const Error& failure);

  Turn& turn_;
  std::optional<std::int64_t> output_limit_;
  int compactions_ = 0;
  bool has_asked_for_answer_ = false;
  bool tells_calls_as_prose_ = false;
};

}  // namespace engine::agent
