#pragma once

#include <string>

namespace engine::cli {

/// "allow" or "ask: REASON" for a command that would start in the first allowed root. Runs nothing.
std::string policy_verdict(const std::string& command);

}  // namespace engine::cli
