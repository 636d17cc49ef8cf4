#pragma once

#include <vector>

#include "connectors/mcp/session.hpp"

namespace engine::connectors {

struct RemoteTool {
  std::string name;
  std::string description;
  json::object input_schema;
  json::object output_schema;
  /// The server's own claim.
  bool read_only = false;

  bool operator==(const RemoteTool&) const = default;
};

/// What a server offered when it was last asked. It is stored, so that its tools are known while it is not
/// running.
struct Offer {
  mcp::TransportKind transport = mcp::TransportKind::stdio;
  std::string protocol_version;
  bool has_resources = false;
  bool has_prompts = false;
  std::string instructions;
  /// Sorted by name.
  std::vector<RemoteTool> tools;

  bool operator==(const Offer&) const = default;
};

/// The usable tools of a `tools/list`, without duplicates and invisible characters. The others are logged.
std::vector<RemoteTool> usable_tools(std::string_view server, const json::array& listed, bool uses_headers);

/// A server's instructions, of a bounded size and without invisible characters.
std::string usable_instructions(std::string_view given);

json::object to_json(const Offer& offer);
Offer offer_from(const json::object& stored);

}  // namespace engine::connectors
