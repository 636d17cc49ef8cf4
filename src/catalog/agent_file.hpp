#pragma once

#include "base/files.hpp"
#include "catalog/agent_definition.hpp"

namespace engine::catalog {

struct AgentFile {
  /// It is known even for a flawed file, from the file's own name if need be.
  std::string name;
  /// A file fails if it may restrict its agent in a way that cannot be honoured.
  Result<AgentDefinition> agent;
  /// What the file asks for and does not get.
  std::vector<std::string> warnings;
};

/// Reads an agent that is written as Markdown: front matter, and then its system prompt.
AgentFile parse_agent_file(const fs::path& path, const Result<std::string>& text);

}  // namespace engine::catalog
