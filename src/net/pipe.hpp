#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "base/async.hpp"
#include "base/files.hpp"

namespace engine::net {

/// Neither end is inherited by a child unless it is handed over.
struct PipeEnds {
  FileDescriptor read;
  FileDescriptor write;
};

Result<PipeEnds> make_pipe();

/// One end of a pipe, or a socket, on the event loop. One read and one write may wait at a time; closing or
/// destroying the pipe ends them.
class Pipe {
 public:
  /// A closed pipe.
  Pipe() = default;
  Pipe(const Executor& executor, FileDescriptor descriptor);
  Pipe(Pipe&&) noexcept = default;
  Pipe& operator=(Pipe other) noexcept {
    std::swap(stream_, other.stream_);
    return *this;
  }
  ~Pipe() { close(); }

  /// The next bytes, at most 64 KiB, or none at the end. After `stop` it no longer waits, but still gives
  /// what has arrived. It always lets the rest of the loop run.
  Async<std::string> read(std::stop_token stop = {});
  /// False if the reader has gone or `stop` came first. The process must ignore SIGPIPE.
  Async<bool> write(std::string bytes, std::stop_token stop = {});
  /// Waits until there is something to read, and reads nothing.
  Async<> readable(std::stop_token stop = {});
  /// For the calls that only a socket has. The pipe must be open.
  [[nodiscard]] int descriptor() const;
  void close();

  class Stream;

 private:
  std::shared_ptr<Stream> stream_;
};

}  // namespace engine::net
