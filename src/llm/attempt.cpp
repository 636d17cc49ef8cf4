#include "llm/attempt.hpp"

#include <algorithm>

#include <boost/asio/this_coro.hpp>
#include <fmt/format.h>

#include "base/off_loop.hpp"
#include "llm/ledger.hpp"
#include "types/message_weight.hpp"

namespace engine::llm {
namespace {

constexpr std::size_t error_body_limit = std::size_t{1} << 20;
constexpr std::size_t bytes_per_token = 4;
constexpr std::size_t burst_bytes = 16384;
constexpr int max_continuations = 16;
/// How long to wait for a body's end after its last event. Only a finished body leaves its connection
/// reusable.
constexpr Duration closing_grace(100);

std::int64_t estimate_tokens(std::size_t bytes) {
  return static_cast<std::int64_t>((bytes + bytes_per_token - 1) / bytes_per_token);
}

Attempted<> require_answer(const Reply& reply, const Outgoing& outgoing) {
  if (std::ranges::any_of(reply.content, is_answer)) {
    return {};
  }
  if (reply.stop_reason == StopReason::max_tokens) {
    return std::unexpected(
        Failure{FailureKind::output_limit,
                fmt::format("the model used all {} tokens of its output limit before it began to answer; "
                            "lower `effort`, or raise `max_output_tokens` if you set it",
                            outgoing.max_tokens())});
  }
  if (reply.stop_reason == StopReason::end_turn && !outgoing.request.may_be_empty) {
    return std::unexpected(Failure{FailureKind::empty, "the model's reply was empty"});
  }
  return {};
}

using PieceIterator = std::vector<ReplyPiece>::iterator;

/// Where so much text has come that the loop should have a turn.
PieceIterator end_of_batch(PieceIterator piece, PieceIterator end) {
  for (std::size_t bytes = 0; piece != end && bytes < max_delta_bytes / 2; ++piece) {
    const auto* call = std::get_if<CallDelta>(&*piece);
    const auto* prose = std::get_if<ReplyDelta>(&*piece);
    bytes += (call != nullptr ? call->text.size() : 0) + (prose != nullptr ? prose->text.size() : 0);
  }
  return piece;
}

}  // namespace

Attempt::Attempt(Outgoing outgoing, net::HttpRequest address, ReplyObserver* observer)
    : outgoing_(std::move(outgoing)), address_(std::move(address)), observer_(observer) {}

Async<Attempted<Reply>> Attempt::run(net::HttpClient& http, const Clock& clock, QuotaGate::Pass& pass,
                                     std::stop_token stop) {
  Attempted<> exchanged = co_await exchange(http, clock, pass, stop);
  for (int count = 0; exchanged && count < max_continuations; ++count) {
    auto token = decoder_->take_continuation();
    if (!token) {
      break;
    }
    outgoing_.continuation = std::move(*token);
    exchanged = co_await exchange(http, clock, pass, stop);
  }
  Attempted<Reply> reply = co_await off_loop(decoder_->reply_bytes() + decoder_->unread_bytes(), [&] {
    return exchanged ? decoder_->finish() : std::unexpected(exchanged.error());
  });
  is_complete_ = reply.has_value();
  if (!reply) {
    if (sent_.has_media) {
      blame_media_if_named(reply.error(), sent_.media_bytes > sent_.prompt_bytes);
    }
    co_return reply;
  }
  co_await show_pieces();
  streamed_calls_.apply_ids(*reply);
  // Lets clients have the last pieces, which would otherwise wait for the synced commit after a reply.
  co_await yield_to_loop();
  CO_TRY(require_answer(*reply, outgoing_));
  co_return reply;
}

std::string Attempt::encode_body() {
  const Conversation conversation(outgoing_);
  std::string body = encode_request(outgoing_, conversation);
  sent_ = {.prompt_bytes = body.size() - conversation.media_bytes(),
           .media_bytes = conversation.media_bytes(),
           .has_media = conversation.has_media(),
           .repairs = conversation.repairs()};
  return body;
}

Async<Attempted<>> Attempt::exchange(net::HttpClient& http, const Clock& clock, QuotaGate::Pass& pass,
                                     std::stop_token stop) {
  net::HttpRequest request = address_;
  request.body =
      co_await off_loop(weight_of_all(outgoing_.request.messages), [this] { return encode_body(); });

  StopScope scope(co_await boost::asio::this_coro::executor, stop);
  net::HttpResult<net::HttpStream> stream = co_await http.open(std::move(request), scope.token());
  if (!stream) {
    co_return std::unexpected(classify_transport(stream.error()));
  }
  if (stream->status() / 100 != 2) {
    net::HttpResult<std::string> body = co_await stream->read_all(error_body_limit);
    co_return std::unexpected(
        classify_response({stream->status(), stream->headers(), body.value_or("")}, clock.now()));
  }
  pass.accepted();
  co_return co_await follow(*stream, scope);
}

Async<Attempted<>> Attempt::follow(net::HttpStream& stream, StopScope& scope) {
  while (!decoder_->has_ended()) {
    const net::HttpResult<std::string> bytes = co_await stream.read();
    if (!bytes) {
      co_return std::unexpected(classify_transport(bytes.error()));
    }
    if (bytes->empty()) {
      co_return Attempted<>();
    }
    // Some providers send all of a call in one event.
    co_await off_loop(decoder_->unread_bytes(), [&] { decoder_->feed(*bytes); });
    co_await show_pieces();
    if (bytes->size() >= burst_bytes) {
      // More is ready at once. A client that missed this commit would have to read it back from the brain.
      co_await yield_to_loop();
    }
  }
  if (!decoder_->has_failed()) {
    scope.stop_after(closing_grace);
    std::ignore = co_await stream.read_all(error_body_limit);
  }
  co_return Attempted<>();
}

Async<> Attempt::show_pieces() {
  std::vector<ReplyPiece> pieces = decoder_->take_pieces();
  streamed_calls_.name(pieces);
  if (observer_ == nullptr || pieces.empty()) {
    co_return;
  }
  has_shown_pieces_ = true;
  auto first = pieces.begin();
  for (auto end = end_of_batch(first, pieces.end()); end != pieces.end();
       end = end_of_batch(first, pieces.end())) {
    observer_->on_pieces({std::make_move_iterator(std::exchange(first, end)), std::make_move_iterator(end)});
    co_await yield_to_loop();
  }
  pieces.erase(pieces.begin(), first);
  observer_->on_pieces(std::move(pieces));
}

std::int64_t Attempt::estimated_input_tokens() const {
  return estimate_tokens(sent_.prompt_bytes);
}

Usage Attempt::usage() const {
  Usage usage = decoder_->usage();
  if (decoder_->reply_bytes() > 0) {
    usage.input_tokens = usage.input_tokens > 0 ? usage.input_tokens : estimated_input_tokens();
    // A stream that broke off may hold only its opening count.
    if (!is_complete_ || usage.output_tokens == 0) {
      usage.output_tokens = std::max(usage.output_tokens, estimate_tokens(decoder_->reply_bytes()));
    }
  }
  if (!usage.cost_usd || *usage.cost_usd < 0) {
    usage.cost_usd = cost_of(usage, outgoing_.model.prices);
  }
  return usage;
}

}  // namespace engine::llm
