#include "server/token_stream.hpp"

#include <boost/asio/this_coro.hpp>

#include "server/tokens.hpp"

namespace engine::server {
namespace {

struct TokenStream {
  Caller caller;
  ChunkSource source;
  std::function<std::string(const Error&)> encode_error;
  bool has_ended = false;
};

Async<std::string> next_chunk(std::shared_ptr<TokenStream> stream, std::stop_token client_gone) {
  if (stream->has_ended) {
    co_return "";
  }
  const Grant& grant = *stream->caller.grant();
  StopScope lifetime(co_await boost::asio::this_coro::executor, client_gone);
  lifetime.stop_after(grant.issuer->time_left(grant));
  std::string chunk = co_await stream->source(lifetime.token());
  // A token that was revoked meanwhile is not given the chunk.
  if (!lifetime.timed_out() && (chunk.empty() || grant.issuer->check(grant))) {
    co_return chunk;
  }
  stream->has_ended = true;
  co_return stream->encode_error ? stream->encode_error(token_ended()) : "";
}

}  // namespace

void end_stream_with_token(Response& response, const Caller& caller) {
  if (caller.grant() != nullptr && response.stream) {
    auto stream = std::make_shared<TokenStream>(
        TokenStream{caller, std::move(response.stream), std::move(response.encode_error)});
    response.stream = std::bind_front(next_chunk, std::move(stream));
  }
}

}  // namespace engine::server
