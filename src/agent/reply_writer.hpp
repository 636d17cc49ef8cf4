#pragma once

#include <map>
#include <optional>
#include <string>

#include "agent/turn.hpp"
#include "base/ids.hpp"
#include "llm/model_call.hpp"
#include "security/json_stream_redactor.hpp"
#include "security/stream_redactor.hpp"

namespace engine::agent {

/// Writes one reply of the model to the journal: its deltas as they arrive, and then its message.
class ReplyWriter : public llm::ReplyObserver {
 public:
  explicit ReplyWriter(Turn& turn)
      : turn_(turn), redactor_(turn.journal.redactor.for_prose().after(turn.log->result_secrets())) {}

  void on_pieces(std::vector<llm::ReplyPiece> pieces) override;
  void on_retry(event::ModelRetry retry) override;
  void on_unused_reply(const std::string& model, const Usage& usage) override;
  void on_left_out(const event::LeftOut& part) override;

  Async<> complete(llm::Reply reply);
  /// For a turn that was stopped: the text that clients have seen becomes the reply.
  void keep_partial_text();
  void discard();

 private:
  void add_delta(journal::Entry& entry, std::string text);
  void add_input(journal::Entry& entry, const llm::CallDelta& delta);
  void close_block(journal::Entry& entry);
  void start_over(journal::Entry entry);

  Turn& turn_;
  security::StreamRedactor redactor_;
  std::string message_id_ = new_id("msg");
  std::optional<event::BlockStarted> open_block_;
  std::string text_;
  /// By call id.
  std::map<std::string, security::JsonStreamRedactor> inputs_;
};

}  // namespace engine::agent
