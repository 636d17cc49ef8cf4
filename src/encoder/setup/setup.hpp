#pragma once

#include <optional>

#include "encoder/setup/download.hpp"

namespace engine::encoder {

struct SetupOptions {
  fs::path folder;
  /// The published files. Without them, they are downloaded from `hub`.
  std::optional<fs::path> snapshot;
  Hub hub;
  /// Is told of each step, in a sentence.
  std::function<void(std::string_view)> report;
  DownloadProgress progress;
};

/// Leaves an intact model file in the folder. Returns false if one was there already. It blocks, so it is for
/// a command and not for the server.
Async<Result<bool>> set_up(net::HttpClient& http, SetupOptions options);

}  // namespace engine::encoder
