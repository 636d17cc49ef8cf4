#include "permissions/policy.hpp"

#include "base/text.hpp"
#include "permissions/questions.hpp"
#include "permissions/reached_hosts.hpp"
#include "sandbox/network/host_gate.hpp"
#include "sandbox/worktrees.hpp"

namespace engine::permissions {

void set_mode(Requester& requester, PermissionMode mode) {
  requester.accepts_edits = mode == PermissionMode::accept_edits;
  requester.is_read_only = mode == PermissionMode::plan;
  requester.is_unattended = mode == PermissionMode::dont_ask;
}

PermissionMode mode_of(const Requester& requester) {
  if (requester.is_read_only) {
    return PermissionMode::plan;
  }
  if (requester.is_unattended) {
    return PermissionMode::dont_ask;
  }
  return requester.accepts_edits ? PermissionMode::accept_edits : PermissionMode::standard;
}

class Policy::CommandHosts : public sandbox::HostRules {
 public:
  CommandHosts(Policy& policy, Requester requester) : policy_(policy), requester_(std::move(requester)) {}

  std::optional<sandbox::HostVerdict> judge(const net::Url& url) override {
    if (policy_.is_offline_) {
      return sandbox::HostVerdict{.source = "replay", .refusal = "a replay reaches no host"};
    }
    const Action action = action::ReachHost{url};
    Decision decision = decide(action, policy_.rules_for(requester_, "", &action));
    if (decision.effect == Effect::ask) {
      return std::nullopt;
    }
    return sandbox::HostVerdict{.is_granted = decision.effect == Effect::allow,
                                .source = name_of(decision.source),
                                .refusal = std::move(decision.reason)};
  }

  void audit(const net::Url& url, const sandbox::HostVerdict& verdict) override {
    journal::Journal& journal = policy_.journal_;
    if (const auto task = journal.tasks.find(requester_.task_id); verdict.is_granted && task && task->leaf) {
      ReachedHosts(journal.brain.database()).add(task->key, *task->leaf, sandbox::host_name(url));
    }
    policy_.sink_.report({.kind = "network_decision",
                          .task_id = requester_.task_id,
                          .fields = {{"host", url.host},
                                     {"port", url.port},
                                     {"granted", verdict.is_granted},
                                     {"source", verdict.source}}});
  }

 private:
  Policy& policy_;
  Requester requester_;
};

Policy::Policy(journal::Journal& journal, WorkerPool& workers, PolicySettings settings, EventSink& sink)
    : journal_(journal),
      workers_(workers),
      addresses_(std::make_shared<net::AddressPolicy>(
          net::AddressPolicy{.allowed_hosts = std::move(settings.allowlist)})),
      places_(std::move(settings.places)),
      read_paths_(std::move(settings.read_paths)),
      sink_(sink),
      is_offline_(settings.is_offline) {}

void Policy::set_catalog_rules(const PermissionSettings& settings) {
  catalog_rules_ = parse_rules(settings, "permissions.json").value();
  catalog_mode_ = settings.mode.value_or(PermissionMode::standard);
}

Requester Policy::requester_for(std::string task_id) const {
  Requester requester{.task_id = std::move(task_id), .workspace = Workspace::of(places_.roots)};
  set_mode(requester, catalog_mode_);
  return requester;
}

/// The allowed roots stay among them, so that a task cannot leave a rule behind by choosing a folder.
RulePlaces Policy::places_for(const Requester& requester) const {
  RulePlaces places = places_;
  const auto is_new = [&](const fs::path& folder) { return std::ranges::count(places.roots, folder) == 0; };
  for (const fs::path& root : requester.workspace.roots) {
    if (is_new(root)) {
      places.roots.push_back(root);
    }
  }
  if (is_new(requester.workspace.cwd)) {
    places.cwd = requester.workspace.cwd;
  }
  return places;
}

Rules Policy::rules_for(const Requester& requester, std::string_view tool, const Action* action) {
  const auto task = journal_.tasks.key_of(requester.task_id);
  const auto names_tool = [&](const std::string& pattern) { return matches_pattern(pattern, tool); };
  Rules rules{.addresses = *addresses_,
              .places = places_for(requester),
              .lists = {catalog_rules_},
              .is_preapproved = std::ranges::any_of(requester.preapproved, names_tool),
              .accepts_edits = requester.accepts_edits,
              .is_read_only = requester.is_read_only,
              .is_unattended = requester.is_unattended};
  rules.lists.insert(rules.lists.end(), requester.rules.begin(), requester.rules.end());
  rules.lists.push_back(stored_rules_.rules_of(std::nullopt));
  if (task) {
    rules.lists.push_back(stored_rules_.rules_of(task));
  }
  // No answer about a tool that asks on every call is remembered, and its question holds all of the input.
  if (task && action != nullptr && !std::holds_alternative<action::CallTool>(*action)) {
    rules.remembered = journal_.tasks.remembered_answer(*task, question_for(*action));
  }
  return rules;
}

Async<Result<sandbox::PathLimits>> Policy::limits_for(const Requester& requester) {
  std::vector<DeniedPattern> denied;
  const Rules rules = rules_for(requester);
  for (const RuleList& list : rules.lists) {
    for (const Rule& rule : *list) {
      if (const auto* path = std::get_if<PathPattern>(&rule.specifier); path && rule.effect == Effect::deny) {
        denied.push_back({path->access, path->expand(rules.places)});
      }
    }
  }
  Result<sandbox::PathLimits> limits;
  if (!denied.empty()) {
    limits = co_await workers_.run([&] {
      std::vector<fs::path> searched = requester.workspace.roots;
      for (sandbox::Repository& repository : sandbox::repositories_of(requester.workspace)) {
        if (repository.is_outside_roots) {
          searched.push_back(std::move(repository.folder));
        }
      }
      for (const fs::path& path : read_paths_) {
        std::error_code absent;
        if (fs::path real = fs::canonical(path, absent); !absent) {
          searched.push_back(std::move(real));
        }
      }
      return denied_paths_.find(denied, searched);
    });
  }
  if (limits) {
    limits->workspace = requester.workspace;
    limits->roots_are_read_only = requester.is_read_only;
  }
  co_return limits;
}

std::shared_ptr<sandbox::HostRules> Policy::host_rules_for(Requester requester) {
  // A job outlasts its turn. The call that asks about a connection brings these two from its own.
  requester.preapproved.clear();
  requester.is_unattended = false;
  return std::make_shared<CommandHosts>(*this, std::move(requester));
}

}  // namespace engine::permissions
