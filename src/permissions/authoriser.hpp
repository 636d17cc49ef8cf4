#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "permissions/action.hpp"
#include "permissions/call.hpp"
#include "permissions/read_filter.hpp"
#include "types/approver.hpp"
#include "types/span.hpp"
#include "types/verdict.hpp"

namespace engine::permissions {

class Policy;
struct Decision;

/// Hears of a request for permission before a person does, and may answer it.
class RequestHook {
 public:
  virtual ~RequestHook() = default;

  virtual Async<Verdict> answer(const Question& question) = 0;
  /// What the call would change, for the person who is asked. It may be empty.
  virtual Async<std::string> diff() { co_return ""; }
  /// Told of each action that comes up while the call runs, before it is judged.
  virtual void on_action(const Action& /*action*/) {}
};

struct Authorisation {
  /// The result that tells the model why the call may not run, if it may not.
  std::optional<ToolOutput> refusal;
  /// The input that was approved in place of the call's own. It has yet to be judged.
  std::optional<json::object> edit;
  bool is_by_hook = false;
};

/// The one way in which a call gets permission. It applies the policy, asks if that says so, and audits the
/// decision under the name of whatever made it. The journal remembers an answer in the commit that records
/// it. A call that is resumed after a restart must ask about the same things again.
class Authoriser {
 public:
  /// All but `span` must outlive it.
  Authoriser(Policy& policy, Approver& approver, RequestHook& hook, const Requester& requester,
             const Call& call, SpanContext span)
      : policy_(policy),
        approver_(approver),
        hook_(hook),
        requester_(requester),
        call_(call),
        span_(std::move(span)) {}

  /// For the call itself, before it begins. `hooks` is what the PreToolUse hooks said. If the input
  /// `is_approved`, only a denial counts.
  Async<Authorisation> authorise_call(std::optional<Action> action, Verdict hooks, bool is_approved,
                                      std::stop_token stop);

  /// For an action that comes up while the call runs. Nothing if it may go ahead, and otherwise the result
  /// that tells the model why not.
  Async<std::optional<ToolOutput>> authorise(Action action, std::stop_token stop);

  /// For a search of `folder`, which this call has permission to read.
  ReadFilter filter_below(const fs::path& folder);

 private:
  using Decide = std::function<Decision()>;

  Async<Authorisation> settle(Decide decide, Question question, bool asks_hook, std::stop_token stop);
  Authorisation conclude(const Decision& decision, std::optional<json::object> edit = std::nullopt);

  Policy& policy_;
  Approver& approver_;
  RequestHook& hook_;
  const Requester& requester_;
  const Call& call_;
  SpanContext span_;
  HookDecision hooks_said_ = HookDecision::none;
  /// A person or a hook has said yes to this very call.
  bool is_approved_ = false;
};

}  // namespace engine::permissions
