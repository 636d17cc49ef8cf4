#pragma once

#include "agent/turn.hpp"
#include "types/approver.hpp"

namespace engine::agent {

/// Asks on behalf of one call. A request is a record in the journal, so a call that is resumed finds its own
/// again, answered or not.
class CallApprover : public Approver {
 public:
  CallApprover(Turn& turn, const ToolCall& call)
      : asker_(*turn.log), turn_(turn.root()), call_(call), is_unattended_(turn.requester.is_unattended) {}

  Async<Answer> ask(Question question, std::stop_token stop, IsSettled is_settled) override;
  void use_input(const json::object& input) override { edited_input_ = input; }
  [[nodiscard]] Duration waited() const override { return waited_; }

  /// Withdraws this call's request, if one is waiting.
  void withdraw();

 private:
  Answer take_answer(std::size_t request);
  [[nodiscard]] bool is_own(const PendingRequest& request) const;
  [[nodiscard]] std::optional<std::size_t> request_from_before_restart(const Question& question) const;
  [[nodiscard]] bool has_effects() const;
  Async<journal::Entry> prepare_request(const Question& question);
  std::size_t raise(journal::Entry request);
  /// Waits until something is committed. Expires the waiting request when its time is up.
  Async<> wait_for_change(std::stop_token stop);

  journal::TurnLog& asker_;
  Turn& turn_;
  const ToolCall& call_;
  bool is_unattended_;
  std::optional<json::object> edited_input_;
  /// The requests before this one were about an input that has been edited since.
  std::size_t first_current_request_ = 0;
  Duration waited_{};
};

/// Checks a person's answer to the request that the turn is waiting on, and makes its entry. A large answer
/// goes to a worker, so the request and even the turn may be gone afterwards.
Async<Result<journal::Entry>> prepare_answer(const Turn& turn, std::string model, Answer answer);
/// Commits that entry. The same request must still be waiting.
Result<> record_answer(Turn& turn, journal::Entry entry);

}  // namespace engine::agent
