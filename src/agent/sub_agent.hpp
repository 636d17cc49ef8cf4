#pragma once

#include <string>

#include "agent/turn.hpp"
#include "tools/delegator.hpp"

namespace engine::agent {

/// Runs the sub-agent of one call of `parent`, through the same loop as any turn.
class SubAgent : public tools::Delegator {
 public:
  SubAgent(Turn& parent, std::string call_id, SpanContext span)
      : parent_(parent), call_id_(std::move(call_id)), span_(std::move(span)) {}

  Async<ToolOutput> delegate(tools::Delegation delegation, std::stop_token stop) override;

 private:
  Turn& parent_;
  std::string call_id_;
  SpanContext span_;
};

}  // namespace engine::agent
