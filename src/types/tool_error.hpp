#pragma once

#include <string>
#include <string_view>

#include "base/enum_names.hpp"

namespace engine {

/// Why a tool call failed. Clients and models see these names, and the brain stores them.
BOOST_DEFINE_ENUM_CLASS(Reason, unspecified, ambiguous_match, binary_file, cancelled, command_failed,
                        fetch_failed, file_changed, http_error, internal_error, invalid_input, max_tokens,
                        mcp_connection_failed, mcp_error, mcp_token_expired, no_answer, no_match, not_a_file,
                        not_found, outcome_unknown, permission_denied, planning_failed, refusal,
                        repeated_failure, sandbox_unavailable, scratch_full, subagent_failed, timeout,
                        too_deep, too_large, too_many, too_many_jobs, tool_error, unavailable, unknown_tool,
                        unreadable, unsupported_type, wrong_encoding)

struct ToolError {
  Reason reason = Reason::unspecified;
  std::string message;
};

/// The form that leaves the process, such as "timeout: the call timed out".
std::string to_string(const ToolError& error);
/// Reads that form back, from the brain or from the sandbox's helper. Any other text is a message without a
/// reason, so `to_string` always gives the same text again.
ToolError parse_tool_error(std::string_view text);

}  // namespace engine
