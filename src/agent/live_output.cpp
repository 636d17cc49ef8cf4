#include "agent/live_output.hpp"

#include "base/text.hpp"
#include "sandbox/output_capture.hpp"

namespace engine::agent {
namespace {

// Each batch is a commit, so a command that runs for long gets them less and less often.
constexpr Duration first_interval(100);
constexpr Duration interval_step(1);
constexpr Duration max_interval(2000);
/// Looking for secrets in large roots takes time, which must stay a small share of the whole.
constexpr int interval_per_cost = 20;

constexpr std::size_t max_chunk_bytes = 16U << 10U;
constexpr std::size_t max_stream_bytes = 512U << 10U;

/// Leaves the last character in `pending` if more of it may be on the way.
std::string take_whole_characters(std::string& pending) {
  constexpr std::size_t max_character = 4;
  const std::size_t last = pending.empty() ? 0 : head_of(pending, pending.size() - 1).size();
  const std::string_view tail = std::string_view(pending).substr(last);
  std::string unfinished(tail.size() < max_character && !is_valid_utf8(tail) ? tail : "");
  pending.resize(pending.size() - unfinished.size());
  return std::exchange(pending, std::move(unfinished));
}

void drop_last_line(std::string& text) {
  text.resize(text.rfind('\n') + 1);
}

}  // namespace

sandbox::Display display_for(const Turn& turn, sandbox::OutputWatcher* watcher) {
  const auto holds_secret = [redactor = turn.journal.redactor](std::string_view text) {
    return !redactor.find(text).empty();
  };
  return {holds_secret, watcher};
}

LiveOutput::LiveOutput(Turn& turn, std::string call_id, const Extensions& extensions)
    : turn_(turn),
      call_id_(std::move(call_id)),
      extensions_(extensions),
      streams_{Stream{event::OutputStream::stdout, security::StreamRedactor(turn.journal.redactor)},
               Stream{event::OutputStream::stderr, security::StreamRedactor(turn.journal.redactor)}} {}

void LiveOutput::add(Stream& stream, std::string_view news) {
  if (news.empty() || is_withheld_ || stream.has_overflowed || stream.is_truncated) {
    return;
  }
  // A line that is redrawn within one batch is sent only as it ends up.
  if (news.starts_with('\r')) {
    drop_last_line(stream.pending);
    news.remove_prefix(stream.pending.empty() ? 0 : 1);
  }
  stream.has_overflowed = stream.pending.size() + news.size() > max_stream_bytes;
  stream.pending += head_of(news, max_stream_bytes - stream.pending.size());
  has_news_ = true;
  changed_.notify_all();
}

Async<> LiveOutput::run() {
  const std::stop_token finished = finished_.get_token();
  Duration interval = first_interval;
  Duration cost{};
  for (bool is_first = true, is_last = false; !is_last; is_first = false) {
    while (!has_news_ && !finished.stop_requested()) {
      co_await changed_.wait(finished);
    }
    if (!finished.stop_requested()) {
      co_await sleep_for(std::clamp(cost * interval_per_cost, interval, max_interval), finished);
    }
    is_last = finished.stop_requested();
    if (is_last && is_first) {
      break;
    }
    has_news_ = false;
    std::array<std::string, 2> batches;
    std::array<bool, 2> overflows{};
    for (std::size_t index = 0; index < streams_.size(); ++index) {
      std::string& pending = streams_.at(index).pending;
      batches.at(index) = is_last ? std::move(pending) : take_whole_characters(pending);
      overflows.at(index) = streams_.at(index).has_overflowed;
    }
    // This follows the taking of the batch, so it finds every secret that was on disk when that was printed.
    const auto began = std::chrono::steady_clock::now();
    for (Extension* extension : extensions_) {
      co_await extension->before_preview();
    }
    cost = std::chrono::floor<Duration>(std::chrono::steady_clock::now() - began);
    for (std::size_t index = 0; index < streams_.size(); ++index) {
      co_await send(streams_.at(index), std::move(batches.at(index)), is_last, overflows.at(index));
    }
    interval = std::min(interval + interval_step, max_interval);
  }
}

Async<> LiveOutput::send(Stream& stream, std::string batch, bool is_last, bool has_overflowed) {
  if (batch.starts_with('\r')) {
    // What is held back of the line that this replaces may be half a secret.
    std::string held = stream.redactor.finish();
    drop_last_line(held);
    emit(stream, std::move(held), /*is_cut_short=*/false);
  }
  const std::string text = sandbox::as_text(batch);
  std::string_view rest = text;
  do {
    const std::string_view part = head_of(rest, max_chunk_bytes);
    rest.remove_prefix(part.size());
    std::string chunk = stream.redactor.push(part);
    if (rest.empty() && is_last && !has_overflowed) {
      chunk += stream.redactor.finish();
    }
    emit(stream, std::move(chunk), rest.empty() && has_overflowed);
    co_await yield_to_loop();
  } while (!rest.empty() && !stream.is_truncated);
}

void LiveOutput::emit(Stream& stream, std::string chunk, bool is_cut_short) {
  if (stream.is_truncated || (chunk.empty() && !is_cut_short)) {
    return;
  }
  // The limit counts what is stored, in which a control character takes six bytes.
  stream.sent_bytes += dump(json::value(chunk)).size();
  stream.is_truncated = is_cut_short || stream.sent_bytes > max_stream_bytes;
  event::ToolOutputChunk output{call_id_, stream.name, std::move(chunk)};
  if (stream.is_truncated) {
    output.truncated = true;
  }
  turn_.log->emit(std::move(output));
}

}  // namespace engine::agent
