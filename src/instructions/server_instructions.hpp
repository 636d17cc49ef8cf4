#pragma once

#include "agent/extension.hpp"

namespace engine::connectors {
class Connectors;
}  // namespace engine::connectors

namespace engine::instructions {

/// Quotes in the system prompt what MCP servers say about how to use them, if the agent has a tool of theirs.
class ServerInstructions : public agent::Extension {
 public:
  explicit ServerInstructions(connectors::Connectors& connectors) : connectors_(connectors) {}

  Async<> prepare(agent::Turn& turn) override;
  Async<> preview(agent::Turn& turn) override { return prepare(turn); }

 private:
  connectors::Connectors& connectors_;
};

}  // namespace engine::instructions
