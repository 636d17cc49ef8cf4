#pragma once

#include <memory>
#include <stop_token>

#include "llm/quota_gate.hpp"
#include "llm/wire/conversation.hpp"
#include "llm/wire/names.hpp"
#include "llm/wire/stream_decoder.hpp"
#include "net/http_client.hpp"

namespace engine::llm {

/// One try at a reply: it sends the request and follows the stream to its end.
class Attempt {
 public:
  /// `address` is the HTTP request without its body. `observer` may be null.
  Attempt(Outgoing outgoing, net::HttpRequest address, ReplyObserver* observer);

  Async<Attempted<Reply>> run(net::HttpClient& http, const Clock& clock, QuotaGate::Pass& pass,
                              std::stop_token stop);

  /// What the attempt consumed, however it ended. Where output came without counts, they are estimated.
  [[nodiscard]] Usage usage() const;
  /// A rough size of the request that was sent.
  [[nodiscard]] std::int64_t estimated_input_tokens() const;
  [[nodiscard]] bool has_shown_pieces() const { return has_shown_pieces_; }
  [[nodiscard]] int history_repairs() const { return sent_.repairs; }

 private:
  /// What the last request held.
  struct Sent {
    std::size_t prompt_bytes = 0;
    std::size_t media_bytes = 0;
    bool has_media = false;
    int repairs = 0;
  };

  /// It does not touch the event loop's state.
  std::string encode_body();
  Async<Attempted<>> exchange(net::HttpClient& http, const Clock& clock, QuotaGate::Pass& pass,
                              std::stop_token stop);
  Async<Attempted<>> follow(net::HttpStream& stream, StopScope& scope);
  Async<> show_pieces();

  Outgoing outgoing_;
  net::HttpRequest address_;
  ReplyObserver* observer_;
  std::unique_ptr<StreamDecoder> decoder_ = make_decoder(outgoing_.wire);
  StreamedCalls streamed_calls_{outgoing_.request, outgoing_.model.is_claude};
  Sent sent_;
  bool is_complete_ = false;
  bool has_shown_pieces_ = false;
};

}  // namespace engine::llm
