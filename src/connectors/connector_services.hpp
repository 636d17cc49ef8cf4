#pragma once

#include "base/async.hpp"
#include "base/json.hpp"
#include "base/worker_pool.hpp"
#include "net/address_policy.hpp"
#include "net/http_client.hpp"
#include "sandbox/sandbox.hpp"
#include "sandbox/sandbox_settings.hpp"
#include "security/secrets.hpp"

namespace engine {
class Announcer;
}

namespace engine::catalog {
struct Catalog;
}

namespace engine::connectors {

/// What connectors use of the rest of the Engine. All of it must outlive them.
struct ConnectorServices {
  Executor executor;
  const Clock& clock;
  WorkerPool& workers;
  net::HttpClient& http;
  sandbox::Sandbox& sandbox;
  security::Secrets& secrets;
  /// It has the entries of mcp.json. A connection keeps the entry that it was made with.
  const catalog::Catalog& catalog;
  /// If there is one, it is told of a sign-in that expires.
  Announcer* announcer = nullptr;

  /// Holds a home folder for each stdio server.
  fs::path folder = {};
  /// The Engine's environment without its own keys, for `${NAME}`, PATH and HOME.
  sandbox::Environment variables = {};
  /// NETWORK_ALLOWLIST.
  net::HostList allowed_hosts = {};
  /// The two halves of the OAuth callback's address. The first may not be known until the Engine listens.
  const std::string* callback_base = nullptr;
  std::string callback_path = {};
};

}  // namespace engine::connectors
