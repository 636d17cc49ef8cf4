#include "brain/disk_reserve.hpp"
#include "server/routes/routes.hpp"

namespace engine::server {
namespace {

Async<Result<Response>> with_reserve(Handler handler, brain::DiskReserve& reserve, Request& request) {
  const auto opened = reserve.open_for_deleting();
  co_return co_await handler(request);
}

}  // namespace

void open_reserve_for_deletes(Routes& routes, brain::DiskReserve& reserve) {
  for (Route& route : routes) {
    if (route.method == "DELETE") {
      route.handler = with(std::bind_front(with_reserve, std::move(route.handler)), reserve);
    }
  }
}

}  // namespace engine::server
