#include "net/server_stream.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

namespace engine::net {
namespace {

constexpr std::size_t max_record_bytes = 16384;

void receive(SSL* tls, std::string_view bytes) {
  BIO_write(SSL_get_rbio(tls), bytes.data(), static_cast<int>(bytes.size()));
}

}  // namespace

void ServerStream::start_tls(const TlsIdentity& identity, std::string_view received) {
  tls_.reset(SSL_new(identity.get()), SSL_free);
  if (!tls_) {
    throw std::bad_alloc();
  }
  SSL_set_bio(tls_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  SSL_set_accept_state(tls_.get());
  receive(tls_.get(), received);
}

Async<std::string> ServerStream::read(std::stop_token stop) {
  if (!tls_) {
    co_return co_await socket_.read(stop);
  }
  while (true) {
    std::string plain(max_record_bytes, '\0');
    std::size_t count = 0;
    // The queue of errors belongs to the thread, which libcurl shares.
    ERR_clear_error();
    const int result = SSL_read_ex(tls_.get(), plain.data(), plain.size(), &count);
    const bool needs_more = SSL_get_error(tls_.get(), result) == SSL_ERROR_WANT_READ;
    ERR_clear_error();
    if (!co_await flush(stop) || !needs_more) {
      plain.resize(count);
      co_return plain;
    }
    const std::string more = co_await socket_.read(stop);
    if (more.empty()) {
      co_return "";
    }
    receive(tls_.get(), more);
  }
}

Async<bool> ServerStream::write(std::string bytes, std::stop_token stop) {
  if (!tls_) {
    co_return co_await socket_.write(std::move(bytes), stop);
  }
  std::size_t count = 0;
  if (!bytes.empty() && SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &count) != 1) {
    ERR_clear_error();
    co_return false;
  }
  co_return co_await flush(stop);
}

Async<> ServerStream::close_output(std::stop_token stop) {
  if (tls_) {
    SSL_shutdown(tls_.get());
    ERR_clear_error();
    co_await flush(stop);
  }
  shutdown(socket_.descriptor(), SHUT_WR);
}

Async<bool> ServerStream::flush(std::stop_token stop) {
  BIO* produced = SSL_get_wbio(tls_.get());
  std::string bytes(BIO_ctrl_pending(produced), '\0');
  BIO_read(produced, bytes.data(), static_cast<int>(bytes.size()));
  return socket_.write(std::move(bytes), std::move(stop));
}

}  // namespace engine::net
