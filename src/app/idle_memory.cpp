#include "app/idle_memory.hpp"

#include <malloc.h>

namespace engine::app {

void IdleMemory::watch(server::Routes& routes) {
  for (server::Route& route : routes) {
    if (route.path != "/health" && route.path != "/metrics") {
      route.handler = std::bind_front(&IdleMemory::handle, this, std::move(route.handler));
    }
  }
}

Async<Result<server::Response>> IdleMemory::handle(const server::Handler& handler, server::Request& request) {
  auto response = co_await handler(request);
  requested_.notify_all();
  co_return response;
}

Async<> IdleMemory::run(std::stop_token stop) {
  constexpr std::chrono::seconds pause(2);
  while (co_await requested_.wait(stop) == Wake::notified) {
    do {
      while (coordinator_.is_busy() && !stop.stop_requested()) {
        co_await reported_.wait(stop);
      }
    } while (co_await requested_.wait(stop, pause) == Wake::notified);
    if (!stop.stop_requested()) {
      brain_.release_memory();
      malloc_trim(0);
    }
  }
}

}  // namespace engine::app
