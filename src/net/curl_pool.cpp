#include "net/curl_pool.hpp"

#include <boost/asio/posix/stream_descriptor.hpp>
#include <malloc.h>

#include "net/curl_transfer.hpp"
#include "net/read_pace.hpp"

namespace engine::net {

using Descriptor = boost::asio::posix::stream_descriptor;

static_assert(CURL_POLL_IN == CURL_CSELECT_IN && CURL_POLL_OUT == CURL_CSELECT_OUT);

/// A descriptor that libcurl owns and we only watch.
struct CurlPool::Socket {
  Socket(const Executor& executor, curl_socket_t number)
      : descriptor(executor, number), pace(executor, number) {}
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() { descriptor.release(); }

  Descriptor descriptor;
  ReadPace pace;
  int wanted = 0;
  int waiting = 0;
};

CurlPool::CurlPool(Executor executor, Duration keep_idle)
    : executor_(std::move(executor)), keep_idle_(keep_idle), curl_timer_(executor_), idle_timer_(executor_) {}

CurlPool::~CurlPool() {
  close();
}

void CurlPool::add(CURL* easy) {
  if (multi_ == nullptr) {
    start();
  }
  idle_timer_.cancel();
  ++transfers_;
  curl_multi_add_handle(multi_, easy);
}

void CurlPool::remove(CURL* easy) {
  curl_multi_remove_handle(multi_, easy);
  if (--transfers_ == 0) {
    idle_timer_.set(keep_idle_, [this] {
      close();
      malloc_trim(0);
    });
  }
}

void CurlPool::start() {
  constexpr long kept_connections = 64;
  multi_ = curl_multi_init();
  if (multi_ == nullptr) {
    throw std::bad_alloc();
  }
  curl_multi_setopt(multi_, CURLMOPT_SOCKETFUNCTION, on_socket);
  curl_multi_setopt(multi_, CURLMOPT_SOCKETDATA, this);
  curl_multi_setopt(multi_, CURLMOPT_TIMERFUNCTION, on_timer);
  curl_multi_setopt(multi_, CURLMOPT_TIMERDATA, this);
  curl_multi_setopt(multi_, CURLMOPT_MAXCONNECTS, kept_connections);
}

void CurlPool::close() {
  sockets_.clear();
  curl_multi_cleanup(std::exchange(multi_, nullptr));
  curl_timer_.cancel();
}

int CurlPool::on_socket(CURL* /*easy*/, curl_socket_t descriptor, int interest, void* pool,
                        void* /*unused*/) {
  auto& self = *static_cast<CurlPool*>(pool);
  if (interest == CURL_POLL_REMOVE) {
    self.sockets_.erase(descriptor);
    return 0;
  }
  auto& socket = self.sockets_[descriptor];
  if (!socket) {
    socket = std::make_shared<Socket>(self.executor_, descriptor);
  }
  socket->wanted = interest;
  self.watch(socket, CURL_POLL_IN);
  self.watch(socket, CURL_POLL_OUT);
  return 0;
}

int CurlPool::on_timer(CURLM* /*multi*/, long milliseconds, void* pool) {
  auto& self = *static_cast<CurlPool*>(pool);
  if (milliseconds < 0) {
    self.curl_timer_.cancel();
  } else {
    self.curl_timer_.set(Duration(milliseconds), [&self] { self.act(CURL_SOCKET_TIMEOUT, 0); });
  }
  return 0;
}

void CurlPool::watch(const std::shared_ptr<Socket>& socket, int direction) {
  if ((socket->wanted & direction) == 0 || (socket->waiting & direction) != 0) {
    return;
  }
  socket->waiting |= direction;
  const auto on_ready = [this, direction, weak = std::weak_ptr(socket)](boost::system::error_code /*error*/) {
    auto ready = weak.lock();
    if (!ready) {
      return;
    }
    ready->waiting &= ~direction;
    if ((ready->wanted & direction) != 0) {
      // libcurl may close the descriptor and open another with the same number, so hold nothing meanwhile.
      const curl_socket_t descriptor = ready->descriptor.native_handle();
      ready.reset();
      act(descriptor, direction);
    }
    if (const auto still_open = weak.lock()) {
      if (direction == CURL_POLL_IN) {
        still_open->pace.note_read();
      }
      watch(still_open, direction);
    }
  };
  socket->descriptor.async_wait(direction == CURL_POLL_IN ? Descriptor::wait_read : Descriptor::wait_write,
                                on_ready);
}

void CurlPool::act(curl_socket_t descriptor, int events) {
  int count = 0;
  curl_multi_socket_action(multi_, descriptor, events, &count);
  while (const CURLMsg* message = curl_multi_info_read(multi_, &count)) {
    void* transfer = nullptr;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
    static_cast<CurlTransfer*>(transfer)->finish(message->data.result);
  }
}

}  // namespace engine::net
