#pragma once

#include <optional>
#include <string>

namespace engine::connectors::oauth {

/// What the authorization server sent to the redirect address.
struct Callback {
  std::string state;
  std::string code;
  std::optional<std::string> iss;
  std::string error;
  std::string error_description;
};

}  // namespace engine::connectors::oauth
