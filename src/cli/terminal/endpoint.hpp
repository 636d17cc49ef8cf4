#pragma once

#include <string>

namespace engine::cli::terminal {

struct Endpoint {
  /// Without a final slash.
  std::string url;
  /// Empty if none was found.
  std::string key;
};

/// Finds the Engine's address and key in the settings. A `url` that is not empty overrides the address.
Endpoint find_engine(std::string url);

}  // namespace engine::cli::terminal
