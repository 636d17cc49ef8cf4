#pragma once

#include <functional>
#include <stop_token>

#include "base/async.hpp"
#include "types/question.hpp"

namespace engine {

/// Puts a tool call's questions to the person behind its task.
class Approver {
 public:
  /// Whether a question needs no answer, or no longer does because another call has had one.
  using IsSettled = std::function<bool()>;

  virtual ~Approver() = default;

  /// Waits for the answer. It is not `given` if the turn is unattended, the request expires, `stop` is
  /// requested or `is_settled` becomes true. `is_settled` may be null.
  virtual Async<Answer> ask(Question question, std::stop_token stop, IsSettled is_settled) = 0;

  /// The call's input has been edited, so later questions must show this one.
  virtual void use_input(const json::object& /*input*/) {}

  /// How long the call has waited for answers so far.
  [[nodiscard]] virtual Duration waited() const { return {}; }
};

}  // namespace engine
