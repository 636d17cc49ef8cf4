#include "agent/call_steps.hpp"

#include "journal/past_steps.hpp"
#include "sandbox/network/gateway.hpp"

namespace engine::agent {

struct CallSteps::Place {
  void keep(journal::StepKind kind, json::value body) const {
    turn.secrets().mask(body);
    journal::PastSteps(turn.journal.brain.database())
        .add(turn.root().log->task().key, {turn.log->turn().id, call_id, kind, std::move(body.as_object())});
  }

  Turn& turn;
  std::string call_id;
};

class CallSteps::WatchedHosts : public sandbox::HostRules {
 public:
  WatchedHosts(std::shared_ptr<sandbox::HostRules> rules, const std::shared_ptr<const Place>& place)
      : rules_(std::move(rules)), place_(place) {}

  std::optional<sandbox::HostVerdict> judge(const net::Url& url) override { return rules_->judge(url); }

  void audit(const net::Url& url, const sandbox::HostVerdict& verdict) override {
    rules_->audit(url, verdict);
    // The address policy has its say only after the rules have let a host pass.
    if (const auto place = place_.lock(); place && verdict.source != "address_policy") {
      place->keep(journal::StepKind::host,
                  json::object{{"url", url.origin()}, {"granted", verdict.is_granted}});
    }
  }

 private:
  std::shared_ptr<sandbox::HostRules> rules_;
  /// A job outlasts its call.
  std::weak_ptr<const Place> place_;
};

CallSteps::CallSteps(Turn& turn, const std::string& call_id)
    : place_(std::make_shared<Place>(turn, call_id)) {}

std::shared_ptr<sandbox::HostRules> CallSteps::watching(std::shared_ptr<sandbox::HostRules> rules) const {
  return rules ? std::make_shared<WatchedHosts>(std::move(rules), place_) : nullptr;
}

void CallSteps::keep_action(const permissions::Action& action) const {
  if (const auto* fetch = std::get_if<permissions::action::FetchPage>(&action)) {
    place_->keep(journal::StepKind::fetch,
                 json::object{{"url", fetch->url.text},
                              {"redirector", fetch->redirector ? fetch->redirector->text : ""},
                              {"vouched", fetch->is_vouched_for}});
  }
}

void CallSteps::keep_notes(const std::vector<std::string>& notes, bool is_replaced) const {
  if (!notes.empty() || is_replaced) {
    place_->keep(journal::StepKind::notes,
                 json::object{{"notes", json::value_from(notes)}, {"replaced", is_replaced}});
  }
}

}  // namespace engine::agent
