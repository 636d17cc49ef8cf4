#pragma once

#include <memory>

#include "agent/turn.hpp"

namespace engine::agent {

/// Keeps what a recording needs to know of one call. See journal/past_steps.hpp.
class CallSteps {
 public:
  CallSteps(Turn& turn, const std::string& call_id);

  /// Rules that judge as `rules` do, and keep each host that comes up for as long as this object lasts.
  std::shared_ptr<sandbox::HostRules> watching(std::shared_ptr<sandbox::HostRules> rules) const;
  void keep_action(const permissions::Action& action) const;
  void keep_notes(const std::vector<std::string>& notes, bool is_replaced) const;

 private:
  struct Place;
  class WatchedHosts;

  std::shared_ptr<const Place> place_;
};

}  // namespace engine::agent
