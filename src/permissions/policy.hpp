#pragma once

#include <memory>

#include "base/worker_pool.hpp"
#include "journal/journal.hpp"
#include "permissions/decide.hpp"
#include "permissions/denied_paths.hpp"
#include "permissions/rule_store.hpp"
#include "sandbox/network/gateway.hpp"
#include "types/event_sink.hpp"

namespace engine::permissions {

struct PolicySettings {
  net::HostList allowlist;
  RulePlaces places;
  /// SANDBOX_READ_PATHS.
  std::vector<fs::path> read_paths;
  /// No command reaches any host, whatever the rules say.
  bool is_offline = false;
};

/// Gives `requester` the mode, in place of any that it had.
void set_mode(Requester& requester, PermissionMode mode);
PermissionMode mode_of(const Requester& requester);

/// The rules of a running Engine: its settings, its catalog's, the stored ones, and the answers that its
/// tasks remember.
class Policy {
 public:
  Policy(journal::Journal& journal, WorkerPool& workers, PolicySettings settings, EventSink& sink);

  /// They hold at once, also for running turns. The rules must have been checked.
  void set_catalog_rules(const PermissionSettings& settings);
  /// A requester in the catalog's mode, with all of ALLOWED_ROOTS and no rules of its own.
  [[nodiscard]] Requester requester_for(std::string task_id) const;

  /// `tool` is the one that is called, and `action` what a remembered answer would be about.
  Rules rules_for(const Requester& requester, std::string_view tool = "", const Action* action = nullptr);
  /// What the sandbox must keep from the requester's programs, as the disk is now.
  Async<Result<sandbox::PathLimits>> limits_for(const Requester& requester);
  /// The rules for the connections of one of the requester's commands.
  std::shared_ptr<sandbox::HostRules> host_rules_for(Requester requester);

  RuleStore& stored_rules() { return stored_rules_; }
  [[nodiscard]] RulePlaces places_for(const Requester& requester) const;
  /// A connection applies this to the address that its host name resolves to.
  [[nodiscard]] const std::shared_ptr<const net::AddressPolicy>& addresses() const { return addresses_; }
  EventSink& audit_log() { return sink_; }

 private:
  class CommandHosts;

  journal::Journal& journal_;
  WorkerPool& workers_;
  std::shared_ptr<const net::AddressPolicy> addresses_;
  RulePlaces places_;
  std::vector<fs::path> read_paths_;
  EventSink& sink_;
  RuleList catalog_rules_ = std::make_shared<std::vector<Rule>>();
  PermissionMode catalog_mode_ = PermissionMode::standard;
  RuleStore stored_rules_{journal_.brain.database()};
  DeniedPaths denied_paths_;
  bool is_offline_ = false;
};

}  // namespace engine::permissions
