#pragma once

#include <functional>
#include <string>

#include "encoder/setup/sources.hpp"
#include "net/http_client.hpp"

namespace engine::encoder {

/// Hugging Face, or a mirror of it.
struct Hub {
  std::string url;
  /// The longest that it may be silent.
  Duration timeout;
};

/// Is told how many bytes of the file there are so far.
using DownloadProgress = std::function<void(const Source& source, std::size_t bytes)>;

/// Completes that file in `folder`, from wherever an earlier attempt stopped, and checks its digest. A wrong
/// file is removed. It blocks while it writes, so it is for a command and not for the server.
Async<Result<>> download(net::HttpClient& http, const Hub& hub, const Source& source, const fs::path& folder,
                         const DownloadProgress& progress);

}  // namespace engine::encoder
