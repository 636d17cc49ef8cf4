#pragma once

#include <string>

namespace engine::cli::terminal {

struct Endpoint {
  /// Without a final slash.
  std::string url;
  /// Empty if none was found.
  std::string key;
};

/// Where the Engine is and how to get in, from `url` unless that is empty, and from the settings.
Endpoint find_engine(std::string url);

}  // namespace engine::cli::terminal
