#pragma once

#include "net/certificate_authority.hpp"
#include "net/pipe.hpp"

namespace engine::net {

/// A server's end of a connection, which may switch to TLS. One read or one write may wait at a time.
class ServerStream {
 public:
  explicit ServerStream(Pipe socket) : socket_(std::move(socket)) {}

  /// `received` is what has been read of the client's handshake already.
  void start_tls(const TlsIdentity& identity, std::string_view received);

  /// These two are as Pipe's. A failed handshake is the end of the stream.
  Async<std::string> read(std::stop_token stop);
  Async<bool> write(std::string bytes, std::stop_token stop);
  /// Tells the client that nothing more will come.
  Async<> close_output(std::stop_token stop);

  Pipe& socket() { return socket_; }

 private:
  /// Sends what OpenSSL has produced.
  Async<bool> flush(std::stop_token stop);

  Pipe socket_;
  std::shared_ptr<SSL> tls_;
};

}  // namespace engine::net
