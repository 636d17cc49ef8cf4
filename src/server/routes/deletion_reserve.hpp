#pragma once

#include "brain/disk_reserve.hpp"
#include "server/http.hpp"

namespace engine {

/// Lets every DELETE route among `routes` use the brain's reserve, so that it works on a full disk.
void open_reserve_for_deletes(Routes& routes, DiskReserve& reserve);

}  // namespace engine
