#pragma once

#include <chrono>
#include <stop_token>
#include <string>

#include "base/async_mutex.hpp"
#include "llm/failure.hpp"
#include "llm/llm_settings.hpp"
#include "security/secrets.hpp"

namespace engine::llm {

/// Gets the main provider's bearer token from LLM_TOKEN_COMMAND, and again when it has expired. The command
/// is the operator's own, so it runs outside the sandbox. Each token becomes one of the Engine's secrets.
class TokenCommand {
 public:
  /// Both must outlive this.
  TokenCommand(const LlmSettings& settings, security::Secrets& secrets)
      : settings_(settings), secrets_(secrets) {}

  /// Concurrent calls share one run of the command.
  Async<Attempted<std::string>> token(std::stop_token stop);
  /// The provider refused `token`, so the next call runs the command, unless another call has done so since.
  void discard(const std::string& token);

 private:
  const LlmSettings& settings_;
  security::Secrets& secrets_;
  AsyncMutex one_run_;
  std::string current_;
  /// It may be valid for a while yet, so it stays a secret.
  std::string previous_;
  std::chrono::steady_clock::time_point fresh_until_;
};

}  // namespace engine::llm
