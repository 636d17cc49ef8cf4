// Parsers of text that arrives in parts.

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/text.hpp"
#include "llm/wire/stream_decoder.hpp"
#include "llm/wire/wire.hpp"
#include "net/sse_parser.hpp"
#include "sandbox/screen.hpp"
#include "security/json_stream_redactor.hpp"
#include "security/stream_redactor.hpp"
#include "targets.hpp"

namespace engine::fuzz {
namespace {

using Parts = std::vector<std::string_view>;

std::string events_in(const Parts& parts) {
  net::SseParser parser;
  std::string events;
  for (const std::string_view part : parts) {
    parser.feed(part);
    while (const auto event = parser.next()) {
      events += fmt::format("{}\r{}\r{}\r", event->name, event->data, parser.last_event_id());
    }
  }
  return events;
}

/// The reply's text and calls, or nothing if it failed.
std::optional<std::string> reply_in(llm::Wire wire, const Parts& parts) {
  const auto decoder = llm::make_decoder(wire);
  for (const std::string_view part : parts) {
    decoder->feed(part);
  }
  const auto reply = decoder->finish();
  bool is_in_block = false;
  for (const llm::ReplyPiece& piece : decoder->take_pieces()) {
    if (std::holds_alternative<llm::CallDelta>(piece)) {
      continue;
    }
    require(is_in_block != std::holds_alternative<event::BlockStarted>(piece), "blocks do not interleave");
    is_in_block = !std::holds_alternative<event::BlockStopped>(piece);
    const auto* delta = std::get_if<llm::ReplyDelta>(&piece);
    require(delta == nullptr || is_valid_utf8(delta->text), "a delta is valid UTF-8");
  }
  if (!reply) {
    return std::nullopt;
  }
  const Message message{.content = reply->content};
  std::string gist = text_of(message);
  for (const ToolCall* call : blocks_of<ToolCall>(message)) {
    gist += call->name + dump(call->input);
  }
  return gist;
}

std::string screen_after(const Parts& parts) {
  sandbox::Screen screen;
  for (const std::string_view part : parts) {
    screen.add(part);
    screen.take_news();
  }
  return screen.take_all();
}

std::string live_input_of(const Parts& parts, const security::Secrets& secrets) {
  security::JsonStreamRedactor redactor(secrets, security::Redactor(secrets).rules());
  std::string shown;
  for (const std::string_view part : parts) {
    shown += redactor.push(part);
  }
  return shown;
}

/// The last digit of an escape is no letter of the word after it.
std::string without_escapes(std::string json_text) {
  static const RE2 escape(R"(\\(u....|.))");
  RE2::GlobalReplace(&json_text, escape, " ");
  return json_text;
}

}  // namespace

void sse(std::string_view input) {
  require(events_in({input}) == events_in(in_parts(input)), "splitting changes no event");
}

void decoders(std::string_view input) {
  using enum llm::Wire;
  for (const llm::Wire wire : {anthropic, responses, chat, gemini}) {
    require(reply_in(wire, {input}) == reply_in(wire, in_parts(input)), "splitting changes no reply");
  }
}

void redaction(std::string_view input) {
  constexpr std::string_view credential = "credential-of-the-engine";
  security::Secrets secrets;
  secrets.add(credential);
  const security::Redactor redactor(secrets);
  const std::string whole = redactor.redact(input);
  require(!whole.contains(credential), "a credential is never shown");
  require(!redactor.redact_words(input).contains(credential), "a prompt shows no credential");
  require(!input.contains(credential) || secrets.found_in(input), "the write guard sees a credential");
  require(!is_valid_utf8(input) || is_valid_utf8(whole), "valid UTF-8 stays valid");

  security::StreamRedactor stream(redactor);
  std::string streamed;
  for (const std::string_view part : in_parts(input)) {
    streamed += stream.push(part);
  }
  require(streamed + stream.finish() == whole, "splitting changes no redaction");
}

/// A command's output, and a call's input as the model writes it.
void live_output(std::string_view input) {
  const std::string screen = screen_after({input});
  require(screen == screen_after(in_parts(input)), "splitting changes no screen");
  require(!screen.contains('\033') && !screen.contains('\r'), "no terminal acts on a screen's text");
  require(!is_valid_utf8(input) || is_valid_utf8(screen), "no character is half overwritten");

  constexpr std::string_view credential = "credential-of-the-engine";
  security::Secrets secrets;
  secrets.add(credential);
  const std::string whole = live_input_of({input}, secrets);
  const std::string streamed = live_input_of(in_parts(input), secrets);
  require(!without_escapes(whole + "\n" + streamed).contains(credential), "a credential is never shown");
  require(!parse_json(whole) || !parse_json(streamed) || whole == streamed, "splitting changes no input");
}

}  // namespace engine::fuzz
