#include "net/pipe.hpp"

#include <array>
#include <cerrno>
#include <system_error>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <fcntl.h>
#include <unistd.h>

namespace engine::net {

namespace asio = boost::asio;

class Pipe::Stream : public asio::posix::stream_descriptor {
 public:
  using asio::posix::stream_descriptor::stream_descriptor;
};

namespace {

using SharedStream = std::shared_ptr<Pipe::Stream>;

bool is_open(const SharedStream& stream) {
  return stream && stream->is_open();
}

Async<> wait_until_ready(SharedStream stream, Pipe::Stream::wait_type readiness, std::stop_token stop) {
  if (!is_open(stream) || stop.stop_requested()) {
    co_return;
  }
  boost::system::error_code cancelled;
  const std::stop_callback on_stop(stop, [&] { stream->cancel(cancelled); });
  co_await stream->async_wait(readiness, asio::redirect_error(asio::use_awaitable, cancelled));
}

/// Nothing if it would have to wait. The buffer is on the stack so that a waiting reader holds no memory.
std::optional<std::string> read_now(Pipe::Stream& stream) {
  std::array<char, 65536> buffer;
  const ssize_t count = ::read(stream.native_handle(), buffer.data(), buffer.size());
  if (count < 0) {
    return errno == EAGAIN ? std::nullopt : std::optional(std::string());
  }
  return std::string(buffer.data(), static_cast<std::size_t>(count));
}

Async<std::string> read_from(SharedStream stream, std::stop_token stop) {
  co_await yield_to_loop();
  while (is_open(stream)) {
    if (auto bytes = read_now(*stream)) {
      co_return std::move(*bytes);
    }
    if (stop.stop_requested()) {
      break;
    }
    co_await wait_until_ready(stream, Pipe::Stream::wait_read, stop);
  }
  co_return std::string();
}

Async<bool> write_to(SharedStream stream, std::string bytes, std::stop_token stop) {
  std::string_view rest = bytes;
  while (!rest.empty() && is_open(stream) && !stop.stop_requested()) {
    const ssize_t count = ::write(stream->native_handle(), rest.data(), rest.size());
    if (count >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      co_await wait_until_ready(stream, Pipe::Stream::wait_write, stop);
    } else {
      break;
    }
  }
  const bool wrote_all = rest.empty();
  co_return wrote_all;
}

}  // namespace

Result<PipeEnds> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    return fail(ErrorCode::unavailable, "cannot make a pipe: " + std::generic_category().message(errno));
  }
  return PipeEnds{FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

Pipe::Pipe(const Executor& executor, FileDescriptor descriptor)
    : stream_(std::make_shared<Stream>(executor, descriptor.get())) {
  descriptor.release();
  stream_->native_non_blocking(true);
}

Async<std::string> Pipe::read(std::stop_token stop) {
  return read_from(stream_, std::move(stop));
}

Async<bool> Pipe::write(std::string bytes, std::stop_token stop) {
  return write_to(stream_, std::move(bytes), std::move(stop));
}

Async<> Pipe::readable(std::stop_token stop) {
  return wait_until_ready(stream_, Stream::wait_read, std::move(stop));
}

int Pipe::descriptor() const {
  return stream_->native_handle();
}

void Pipe::close() {
  if (stream_) {
    boost::system::error_code ignored;
    stream_->close(ignored);
    stream_.reset();
  }
}

}  // namespace engine::net
