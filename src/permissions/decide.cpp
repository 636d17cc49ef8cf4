#include "permissions/decide.hpp"

namespace engine::permissions {
namespace {

std::optional<Decision> decide_by_address(const net::Url& url, const net::AddressPolicy& addresses) {
  if (const auto address = net::IpAddress::parse(url.host)) {
    if (const auto allowed = addresses.check(url.host, url.port, *address); !allowed) {
      return Decision{Effect::deny, DecidedBy::address_policy, allowed.error().message};
    }
  }
  if (addresses.allowed_hosts.contains(url.host, url.port)) {
    return Decision{Effect::allow, DecidedBy::allowlist};
  }
  return std::nullopt;
}

std::optional<Decision> decide_by_destination(const Action& action, const net::AddressPolicy& addresses) {
  if (const auto* reach = std::get_if<action::ReachHost>(&action)) {
    return decide_by_address(reach->url, addresses);
  }
  const auto* fetch = std::get_if<action::FetchPage>(&action);
  if (fetch == nullptr) {
    return std::nullopt;
  }
  auto decision = decide_by_address(fetch->url, addresses);
  const bool stays_on_site = fetch->redirector && fetch->redirector->site() == fetch->url.site();
  if (!decision && (stays_on_site || fetch->is_vouched_for)) {
    return Decision{Effect::allow, DecidedBy::vouched};
  }
  return decision;
}

}  // namespace

Decision decide(const Action& action, const Rules& rules) {
  if (auto decision = decide_by_destination(action, rules.addresses)) {
    return *decision;
  }
  // Otherwise an instruction in a file or a web page could make itself last.
  if (rules.is_preapproved && !std::holds_alternative<action::StoreRule>(action)) {
    return {Effect::allow, DecidedBy::preapproved};
  }
  if (rules.remembered == true) {
    return {Effect::allow, DecidedBy::remembered};
  }
  if (rules.remembered == false) {
    return {Effect::deny, DecidedBy::remembered, "the user has refused it since their last message"};
  }
  if (rules.is_unattended) {
    return {Effect::deny, DecidedBy::unattended,
            "this call needs permission, and nobody is there to give it"};
  }
  return {};
}

}  // namespace engine::permissions
