#pragma once

#include "connectors/mcp/transport.hpp"

namespace engine::connectors::mcp {

/// A transport over one byte stream, on which only one message can be written at a time.
class Duplex : public Transport {
 public:
  explicit Duplex(std::shared_ptr<Inbox> inbox) : inbox_(std::move(inbox)) {}

  /// `stop` ends only the wait to write, because half a message would corrupt the stream.
  Async<Outcome<>> send(Outgoing message, std::stop_token stop) final {
    while (writing_ && !stop.stop_requested()) {
      co_await written_.wait(stop);
    }
    if (const auto& cause = inbox_->closed()) {
      co_return std::unexpected(*cause);
    }
    if (stop.stop_requested()) {
      co_return fault(FaultKind::stopped, "the call was cancelled");
    }
    writing_ = true;
    co_await write(std::move(message.text));
    writing_ = false;
    written_.notify_all();
    co_return Outcome<>{};
  }

 protected:
  /// A failure needs no report: the reading side meets it too, and knows more of the cause.
  virtual Async<> write(std::string text) = 0;

  [[nodiscard]] Inbox& inbox() const { return *inbox_; }

 private:
  std::shared_ptr<Inbox> inbox_;
  bool writing_ = false;
  Signal written_;
};

}  // namespace engine::connectors::mcp
