#pragma once

// The URL and the authentication of each provider.

#include <string>
#include <vector>

#include "llm/model_directory.hpp"
#include "net/http_message.hpp"

namespace engine::llm {

/// The settings that `provider` still needs, each as a sentence that names them.
std::vector<std::string> missing_access(const LlmSettings& settings, Provider provider);

/// Whether the operator gave Azure's address for Claude, which a deployment's name may not reveal.
bool azure_address_is_anthropics(const LlmSettings& settings);

/// The version of Anthropic's API that `provider` is asked for.
std::string anthropic_version(const LlmSettings& settings, Provider provider);

/// Builds the request without its body. The provider must be fully configured. `token` is what
/// LLM_TOKEN_COMMAND printed, or empty.
net::HttpRequest http_request(const LlmSettings& settings, const Model& model, Wire wire,
                              const std::string& token);

}  // namespace engine::llm
