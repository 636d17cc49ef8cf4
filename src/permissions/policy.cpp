#include "permissions/policy.hpp"

#include "permissions/questions.hpp"
#include "permissions/reached_hosts.hpp"
#include "sandbox/network/host_gate.hpp"

namespace engine::permissions {

Policy::Policy(journal::Journal& journal, net::HostList allowlist, EventSink& sink)
    : journal_(journal),
      addresses_(
          std::make_shared<net::AddressPolicy>(net::AddressPolicy{.allowed_hosts = std::move(allowlist)})),
      sink_(sink) {}

Decision Policy::decide(const Requester& requester, const Action& action) {
  Rules rules{.addresses = *addresses_,
              .is_preapproved = requester.is_preapproved,
              .is_unattended = requester.is_unattended};
  if (const auto task = journal_.tasks.find(requester.task_id)) {
    rules.remembered = journal_.tasks.remembered_answer(task->key, question_for(action));
  }
  return permissions::decide(action, rules);
}

std::optional<sandbox::HostVerdict> Policy::judge(std::string_view task_id, const net::Url& url) {
  // A job's connection belongs to no turn. The call that asks about it brings its turn's rules.
  Decision decision = decide({.task_id = std::string(task_id)}, action::ReachHost{url});
  if (decision.effect == Effect::ask) {
    return std::nullopt;
  }
  return sandbox::HostVerdict{.is_granted = decision.effect == Effect::allow,
                              .source = name_of(decision.source),
                              .refusal = std::move(decision.refusal)};
}

void Policy::audit(std::string_view task_id, const net::Url& url, const sandbox::HostVerdict& verdict) {
  if (const auto task = journal_.tasks.find(task_id); verdict.is_granted && task && task->leaf) {
    ReachedHosts(journal_.brain.database()).add(task->key, *task->leaf, sandbox::host_name(url));
  }
  sink_.report({.kind = "network_decision",
                .task_id = std::string(task_id),
                .fields = {{"host", url.host},
                           {"port", url.port},
                           {"granted", verdict.is_granted},
                           {"source", verdict.source}}});
}

}  // namespace engine::permissions
