#pragma once

#include <memory>

#include "journal/journal.hpp"
#include "permissions/authoriser.hpp"
#include "permissions/decide.hpp"
#include "sandbox/network/gateway.hpp"
#include "types/event_sink.hpp"

namespace engine::permissions {

/// The rules of a running Engine: its settings, and the answers that its tasks remember.
class Policy : public sandbox::HostRules {
 public:
  Policy(journal::Journal& journal, net::HostList allowlist, EventSink& sink);

  Decision decide(const Requester& requester, const Action& action);

  /// A connection applies this to the address that its host name resolves to.
  [[nodiscard]] const std::shared_ptr<const net::AddressPolicy>& addresses() const { return addresses_; }
  EventSink& audit_log() { return sink_; }

  std::optional<sandbox::HostVerdict> judge(std::string_view task_id, const net::Url& url) override;
  void audit(std::string_view task_id, const net::Url& url, const sandbox::HostVerdict& verdict) override;

 private:
  journal::Journal& journal_;
  std::shared_ptr<const net::AddressPolicy> addresses_;
  EventSink& sink_;
};

}  // namespace engine::permissions
