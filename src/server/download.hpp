#pragma once

#include <memory>

#include "base/files.hpp"
#include "base/worker_pool.hpp"
#include "server/http.hpp"
#include "workspace/file_transfer.hpp"

namespace engine::server {

/// Streams what is left of `download`, with its length.
Response stream_of(std::shared_ptr<workspace::Download> download, WorkerPool& workers);

/// Answers a GET of the file at `path`: all of it, or the one range that `request` asks for (RFC 9110,
/// section 14).
Response download_response(const Request& request, const fs::path& path,
                           std::shared_ptr<workspace::Download> download, WorkerPool& workers);

}  // namespace engine::server
