#pragma once

#include <array>
#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include <curl/curl.h>

#include "base/async.hpp"
#include "base/files.hpp"
#include "net/address_policy.hpp"
#include "net/curl_pool.hpp"
#include "net/http_message.hpp"

namespace engine::net {

/// One request and its response. libcurl's callbacks fill it, and the coroutine that reads it takes from it.
class CurlTransfer {
 public:
  CurlTransfer(std::shared_ptr<CurlPool> pool, HttpRequest request, std::stop_token stop);
  CurlTransfer(const CurlTransfer&) = delete;
  CurlTransfer& operator=(const CurlTransfer&) = delete;
  ~CurlTransfer();

  /// Returns when the head of the response has arrived.
  Async<HttpResult<void>> start();
  Async<HttpResult<std::string>> read();
  /// Instead of `start`: connects to the URL's host, sends nothing, and gives the socket.
  Async<HttpResult<FileDescriptor>> connect();
  /// Ends the transfer with an error, unless it has one already. `problem` continues the host's name.
  HttpError abort(HttpFailure kind, std::string_view problem);
  /// The pool calls this when libcurl has ended the transfer.
  void finish(CURLcode code);

  [[nodiscard]] int status() const { return status_; }
  [[nodiscard]] const HttpHeaders& headers() const { return headers_; }

 private:
  static std::size_t on_header(char* bytes, std::size_t one, std::size_t size, void* transfer);
  static std::size_t on_body(char* bytes, std::size_t one, std::size_t size, void* transfer);
  static std::size_t on_upload(char* buffer, std::size_t one, std::size_t size, void* transfer);
  static int on_rewind(void* transfer, curl_off_t offset, int origin);
  static curl_socket_t on_open_socket(void* transfer, curlsocktype purpose, curl_sockaddr* address);
  static int on_ready_to_send(void* transfer, char* address, char* local_address, int port, int local_port);

  HttpResult<void> set_tunnel();
  HttpResult<void> set_url();
  HttpResult<void> set_headers();
  void set_method();
  void set_authorities(Authorities wanted);
  void set_options();
  void enter_pool();
  bool retry_with_other_authorities();
  void read_header_line(std::string_view line);
  bool may_connect(const std::optional<IpAddress>& address, int port);
  Async<> wait_for_progress();
  void release();

  std::shared_ptr<CurlPool> pool_;
  HttpRequest request_;
  std::stop_token stop_;
  std::string host_;
  std::uint16_t port_ = 0;

  CURL* easy_ = nullptr;
  curl_slist* header_list_ = nullptr;
  std::array<char, CURL_ERROR_SIZE> curl_message_{};
  bool in_pool_ = false;
  bool connects_only_ = false;
  FileDescriptor connection_;
  bool sent_ = false;
  std::size_t uploaded_ = 0;
  std::optional<std::string> refusal_;
  /// Empty if there is no choice, as when SSL_CERT_FILE is set.
  std::optional<Authorities> authorities_;
  bool has_switched_authorities_ = false;

  int status_ = 0;
  HttpHeaders headers_;
  std::size_t head_size_ = 0;
  bool head_complete_ = false;
  std::string unread_;
  bool paused_ = false;
  std::optional<HttpError> error_;
  std::chrono::steady_clock::time_point last_activity_;
  Signal progress_;
};

}  // namespace engine::net
