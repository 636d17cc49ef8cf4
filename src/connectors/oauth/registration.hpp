#pragma once

#include "connectors/oauth/account.hpp"
#include "connectors/oauth/discovery.hpp"

namespace engine::connectors::oauth {

/// Gets a client id for the discovered issuer: the entry's own, a metadata document's address, the `earlier`
/// one if it is for that issuer, or a new dynamic registration. The arguments must outlive the call.
Async<Result<Registration>> obtain_client(const Web& web, const Discovery& discovery,
                                          const ClientSettings& settings, std::optional<Registration> earlier,
                                          std::string redirect_uri);

}  // namespace engine::connectors::oauth
