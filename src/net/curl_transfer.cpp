#include "net/curl_transfer.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <netinet/in.h>
#include <unistd.h>

#include "base/text.hpp"

namespace engine::net {

namespace {

using Steady = std::chrono::steady_clock;

constexpr std::size_t max_unread_bytes = 65536;
constexpr std::size_t max_head_bytes = 262144;

int port_of(const sockaddr& address) {
  static_assert(offsetof(sockaddr_in, sin_port) == offsetof(sockaddr_in6, sin6_port));
  return ntohs(reinterpret_cast<const sockaddr_in&>(address).sin_port);
}

HttpFailure failure_of(CURLcode code, bool sent) {
  switch (code) {
    case CURLE_OPERATION_TIMEDOUT:
      return sent ? HttpFailure::timed_out : HttpFailure::unreachable;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_SSL_CONNECT_ERROR:
      return HttpFailure::tls;
    default:
      return sent ? HttpFailure::broken : HttpFailure::unreachable;
  }
}

}  // namespace

CurlTransfer::CurlTransfer(std::shared_ptr<CurlPool> pool, HttpRequest request, std::stop_token stop)
    : pool_(std::move(pool)), request_(std::move(request)), stop_(std::move(stop)), easy_(curl_easy_init()) {
  if (easy_ == nullptr) {
    throw std::bad_alloc();
  }
}

CurlTransfer::~CurlTransfer() {
  release();
}

Async<HttpResult<void>> CurlTransfer::start() {
  CO_TRY(set_url());
  CO_TRY(set_headers());
  set_method();
  enter_pool();
  while (!head_complete_ && in_pool_) {
    co_await wait_for_progress();
  }
  if (!head_complete_ || stop_.stop_requested()) {
    co_return std::unexpected(abort(stop_.stop_requested() ? HttpFailure::stopped : HttpFailure::broken,
                                    "gave no response before the request ended"));
  }
  co_return HttpResult<void>{};
}

Async<HttpResult<FileDescriptor>> CurlTransfer::connect() {
  CO_TRY(set_tunnel());
  CO_TRY(set_url());
  enter_pool();
  while (in_pool_) {
    co_await wait_for_progress();
  }
  if (!connection_.is_open()) {
    co_return std::unexpected(abort(HttpFailure::unreachable, "could not be reached"));
  }
  co_return std::move(connection_);
}

void CurlTransfer::enter_pool() {
  set_options();
  pool_->add(easy_);
  in_pool_ = true;
  last_activity_ = Steady::now();
}

bool CurlTransfer::retry_with_other_authorities() {
  if (!authorities_ || sent_ || std::exchange(has_switched_authorities_, true)) {
    return false;
  }
  pool_->remove(easy_);
  set_authorities(authorities_ == Authorities::folder ? Authorities::bundle : Authorities::folder);
  pool_->add(easy_);
  return true;
}

Async<HttpResult<std::string>> CurlTransfer::read() {
  if (in_pool_ && unread_.empty() && std::exchange(paused_, false)) {
    last_activity_ = Steady::now();
    if (const CURLcode code = curl_easy_pause(easy_, CURLPAUSE_CONT); code != CURLE_OK) {
      finish(code);
    }
  }
  while (unread_.empty() && in_pool_) {
    co_await wait_for_progress();
  }
  if (stop_.stop_requested()) {
    co_return std::unexpected(abort(HttpFailure::stopped, "was not waited for: the request was stopped"));
  }
  if (unread_.empty() && error_) {
    co_return std::unexpected(*error_);
  }
  co_return std::exchange(unread_, {});
}

Async<> CurlTransfer::wait_for_progress() {
  std::optional<Duration> timeout;
  if (request_.idle_timeout) {
    timeout = std::chrono::ceil<Duration>(last_activity_ + *request_.idle_timeout - Steady::now());
  }
  const auto activity_before = last_activity_;
  const Wake wake = co_await progress_.wait(stop_, timeout);
  if (wake == Wake::stopped) {
    abort(HttpFailure::stopped, "was not waited for: the request was stopped");
  } else if (wake == Wake::timed_out && in_pool_ && last_activity_ == activity_before) {
    const std::chrono::duration<double> silence = request_.idle_timeout.value_or(Duration(0));
    abort(sent_ ? HttpFailure::timed_out : HttpFailure::unreachable,
          fmt::format("sent nothing for {} s", silence.count()));
  }
}

HttpError CurlTransfer::abort(HttpFailure kind, std::string_view problem) {
  if (!error_) {
    error_ = {.kind = kind, .message = fmt::format("{} {}", host_, problem), .may_have_arrived = sent_};
  }
  release();
  return *error_;
}

void CurlTransfer::finish(CURLcode code) {
  if (code == CURLE_PEER_FAILED_VERIFICATION && retry_with_other_authorities()) {
    return;
  }
  if (code != CURLE_OK && refusal_ && !sent_) {
    error_ = {.kind = HttpFailure::blocked, .message = *refusal_};
  } else if (code == CURLE_ABORTED_BY_CALLBACK) {
    abort(HttpFailure::broken, "closed the connection without a response");
  } else if (head_size_ > max_head_bytes) {
    abort(HttpFailure::too_large, fmt::format("sent more than {} bytes of headers", max_head_bytes));
  } else if (code != CURLE_OK) {
    const char* cause = curl_message_[0] != '\0' ? curl_message_.data() : curl_easy_strerror(code);
    abort(failure_of(code, sent_), fmt::format("{}: {}", sent_ ? "failed" : "could not be reached", cause));
  } else if (connects_only_) {
    curl_socket_t socket = CURL_SOCKET_BAD;
    curl_easy_getinfo(easy_, CURLINFO_ACTIVESOCKET, &socket);
    connection_ = FileDescriptor(fcntl(socket, F_DUPFD_CLOEXEC, 0));
  }
  release();
  progress_.notify_all();
}

void CurlTransfer::release() {
  if (std::exchange(in_pool_, false)) {
    pool_->remove(easy_);
  }
  curl_easy_cleanup(std::exchange(easy_, nullptr));
  curl_slist_free_all(std::exchange(header_list_, nullptr));
}

std::size_t CurlTransfer::on_header(char* bytes, std::size_t /*one*/, std::size_t size, void* transfer) {
  auto& self = *static_cast<CurlTransfer*>(transfer);
  self.last_activity_ = Steady::now();
  self.head_size_ += size;
  if (self.head_size_ > max_head_bytes) {
    return 0;
  }
  if (!self.head_complete_) {
    self.read_header_line(trim({bytes, size}));
  }
  return size;
}

void CurlTransfer::read_header_line(std::string_view line) {
  if (!line.empty()) {
    if (const std::size_t colon = line.find(':');
        colon != std::string_view::npos && !line.starts_with("HTTP/")) {
      headers_.push_back({std::string(line.substr(0, colon)), std::string(trim(line.substr(colon + 1)))});
    }
    return;
  }
  long status = 0;
  curl_easy_getinfo(easy_, CURLINFO_RESPONSE_CODE, &status);
  if (status < 200) {
    headers_.clear();
    return;
  }
  status_ = static_cast<int>(status);
  head_complete_ = true;
  if (!request_.body_file && uploaded_ == request_.body.size()) {
    std::string().swap(request_.body);
    uploaded_ = 0;
  }
  progress_.notify_all();
}

std::size_t CurlTransfer::on_body(char* bytes, std::size_t /*one*/, std::size_t size, void* transfer) {
  auto& self = *static_cast<CurlTransfer*>(transfer);
  if (self.unread_.size() >= max_unread_bytes) {
    self.paused_ = true;
    return CURL_WRITEFUNC_PAUSE;
  }
  self.last_activity_ = Steady::now();
  self.unread_.append(bytes, size);
  self.progress_.notify_all();
  return size;
}

std::size_t CurlTransfer::on_upload(char* buffer, std::size_t /*one*/, std::size_t size, void* transfer) {
  auto& self = *static_cast<CurlTransfer*>(transfer);
  self.last_activity_ = Steady::now();
  if (const auto& body = self.request_.body_file) {
    const ssize_t count = pread(body->file.get(), buffer, size, static_cast<off_t>(self.uploaded_));
    self.uploaded_ += static_cast<std::size_t>(std::max<ssize_t>(count, 0));
    return count < 0 ? CURL_READFUNC_ABORT : static_cast<std::size_t>(count);
  }
  const std::size_t copied = self.request_.body.copy(buffer, size, self.uploaded_);
  self.uploaded_ += copied;
  return copied;
}

int CurlTransfer::on_rewind(void* transfer, curl_off_t offset, int origin) {
  auto& self = *static_cast<CurlTransfer*>(transfer);
  if (offset != 0 || origin != SEEK_SET || self.head_complete_) {
    return CURL_SEEKFUNC_FAIL;
  }
  self.uploaded_ = 0;
  return CURL_SEEKFUNC_OK;
}

bool CurlTransfer::may_connect(const std::optional<IpAddress>& address, int port) {
  // Only a proxy, which the operator chose, is on another port than the URL's.
  if (!request_.policy || port != port_) {
    return true;
  }
  const auto verdict = request_.policy->check(host_, port_, address.value_or(IpAddress{}));
  if (!verdict) {
    refusal_ = verdict.error().message;
  }
  return verdict.has_value();
}

curl_socket_t CurlTransfer::on_open_socket(void* transfer, curlsocktype /*purpose*/, curl_sockaddr* address) {
  auto& self = *static_cast<CurlTransfer*>(transfer);
  if (!self.may_connect(IpAddress::of_socket(address->addr), port_of(address->addr))) {
    return CURL_SOCKET_BAD;
  }
  return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

// Also called for a reused connection, which another request may have opened under another policy, and again
// before libcurl repeats a request.
int CurlTransfer::on_ready_to_send(void* transfer, char* address, char* /*local_address*/, int port,
                                   int /*local_port*/) {
  auto& self = *static_cast<CurlTransfer*>(transfer);
  if ((self.sent_ && self.request_.at_most_once) || !self.may_connect(IpAddress::parse(address), port)) {
    return CURL_PREREQFUNC_ABORT;
  }
  if (self.authorities_ && self.has_switched_authorities_) {
    self.pool_->usual_authorities = *self.authorities_;
  }
  self.sent_ = true;
  self.last_activity_ = Steady::now();
  return CURL_PREREQFUNC_OK;
}

}  // namespace engine::net
