#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "permissions/action.hpp"
#include "types/approver.hpp"
#include "types/span.hpp"

namespace engine::permissions {

class Policy;

/// The call that wants to act.
struct Requester {
  /// Empty outside a task.
  std::string task_id;
  std::string tool;
  bool is_preapproved = false;
  bool is_unattended = false;
};

/// The one way in which a call gets permission. It applies the policy, asks if that says so, and audits the
/// decision under the name of whatever made it. The journal remembers an answer in the commit that records
/// it.
class Authoriser {
 public:
  Authoriser(Policy& policy, Approver& approver, Requester requester, SpanContext call)
      : policy_(policy), approver_(approver), requester_(std::move(requester)), call_(std::move(call)) {}

  /// Nothing if the action may go ahead, and otherwise the result that tells the model why not. A call that
  /// is resumed after a restart must ask about the same action again.
  Async<std::optional<ToolOutput>> authorise(Action action, std::stop_token stop);

 private:
  Policy& policy_;
  Approver& approver_;
  Requester requester_;
  SpanContext call_;
};

}  // namespace engine::permissions
