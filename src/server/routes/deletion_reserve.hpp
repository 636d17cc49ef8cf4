#pragma once

#include "brain/disk_reserve.hpp"
#include "server/http.hpp"

namespace engine::server {

/// Lets every DELETE route among `routes` use the brain's reserve, so that it works on a full disk.
void open_reserve_for_deletes(Routes& routes, brain::DiskReserve& reserve);

}  // namespace engine::server
