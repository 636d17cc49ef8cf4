#pragma once

#include <array>
#include <stop_token>
#include <string>

#include "agent/extension.hpp"
#include "agent/turn.hpp"
#include "sandbox/command.hpp"
#include "security/stream_redactor.hpp"

namespace engine::agent {

/// For a command whose output the turn's model will read. `watcher` may be null.
sandbox::Display display_for(const Turn& turn, sandbox::OutputWatcher* watcher);

/// Sends what one call's commands print as `tool_output` events, in batches and masked as a view. A call that
/// ends before its first batch is due sends none.
class LiveOutput : public sandbox::OutputWatcher {
 public:
  LiveOutput(Turn& turn, std::string call_id, const Extensions& extensions);

  void on_output(std::string_view news) override { add(streams_.front(), news); }
  void on_errors(std::string_view news) override { add(streams_.back(), news); }

  /// While it is withheld, output is ignored.
  void set_withheld(bool is_withheld) { is_withheld_ = is_withheld; }

  /// Runs beside the call, and returns once `finish` has been called and the rest is sent.
  Async<> run();
  void finish() { finished_.request_stop(); }

 private:
  struct Stream {
    event::OutputStream name;
    security::StreamRedactor redactor;
    std::string pending;
    /// Something did not fit in `pending`, so nothing after it is sent either.
    bool has_overflowed = false;
    std::size_t sent_bytes = 0;
    bool is_truncated = false;
  };

  void add(Stream& stream, std::string_view news);
  Async<> send(Stream& stream, std::string batch, bool is_last, bool has_overflowed);
  void emit(Stream& stream, std::string chunk, bool is_cut_short);

  Turn& turn_;
  std::string call_id_;
  const Extensions& extensions_;
  std::array<Stream, 2> streams_;
  bool is_withheld_ = false;
  bool has_news_ = false;
  Signal changed_;
  std::stop_source finished_;
};

}  // namespace engine::agent
