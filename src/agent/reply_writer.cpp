#include "agent/reply_writer.hpp"

#include "agent/deferred_tools.hpp"
#include "agent/entries.hpp"
#include "agent/spans.hpp"
#include "base/off_loop.hpp"
#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "journal/large_entry.hpp"

namespace engine::agent {
namespace {

journal::ReplyEnd end_of(llm::StopReason reason) {
  switch (reason) {
    case llm::StopReason::end_turn:
    case llm::StopReason::tool_use:
      return journal::ReplyEnd::end_turn;
    case llm::StopReason::max_tokens:
      return journal::ReplyEnd::max_tokens;
    case llm::StopReason::refusal:
      return journal::ReplyEnd::refusal;
    case llm::StopReason::pause:
      return journal::ReplyEnd::pause;
  }
  std::unreachable();
}

/// Masked reasoning no longer fits its signature, and the provider's own copy of it must not be stored.
void mask_reasoning(ThinkingBlock& thinking, const security::Secrets& secrets) {
  std::string masked = secrets.mask(thinking.text);
  if (masked != thinking.text || secrets.found_in(json::value(thinking.opaque))) {
    thinking = {.text = std::move(masked)};
  }
}

/// Some servers attach their copy of the reasoning to the block that follows it.
void guard_opaque(json::object& opaque, const security::Secrets& secrets) {
  if (secrets.found_in(json::value(opaque))) {
    opaque.clear();
  }
}

/// Masks the Engine's credentials, and returns a refusal for each call that would have passed one on.
std::vector<journal::Record> guard_credentials(std::vector<Block>& content,
                                               const security::Secrets& secrets) {
  std::vector<journal::Record> refusals;
  for (Block& block : content) {
    if (auto* text = std::get_if<TextBlock>(&block)) {
      text->text = secrets.mask(text->text);
      guard_opaque(text->opaque, secrets);
    } else if (auto* thinking = std::get_if<ThinkingBlock>(&block)) {
      mask_reasoning(*thinking, secrets);
    } else if (auto* call = std::get_if<ToolCall>(&block)) {
      call->name = secrets.mask(call->name);
      call->defect = secrets.mask(call->defect);
      guard_opaque(call->opaque, secrets);
      json::value input = std::move(call->input);
      if (secrets.found_in(input)) {
        secrets.mask_disguised(input);
        refusals.emplace_back(journal::record::Held{
            {call->id, tool_failure(Reason::permission_denied,
                                    "the input holds one of the Engine's own credentials")}});
      }
      call->input = std::move(input.as_object());
    }
  }
  return refusals;
}

/// These calls end with the reply, and never come to a tool round.
std::vector<Span> spans_of_refused(Turn& turn, const std::vector<ToolCall>& calls,
                                   const std::vector<journal::Record>& refusals) {
  std::vector<Span> spans;
  for (const journal::Record& refusal : refusals) {
    const ToolResult& result = std::get<journal::record::Held>(refusal).result;
    spans.push_back(span_of(turn, *std::ranges::find(calls, result.call_id, &ToolCall::id), &result.output));
  }
  return spans;
}

void resolve_calls(std::vector<Block>& content, const Turn& turn) {
  for (Block& block : content) {
    if (auto* call = std::get_if<ToolCall>(&block)) {
      resolve_deferred(*call, turn);
      const auto tool = turn.find_tool(call->name);
      call->is_payload = tool != nullptr && tool->traits().takes_payload;
    }
  }
}

/// What the journal keeps of a reply besides its message.
struct ReplyParts {
  journal::record::Replied replied;
  std::vector<Event> calls;
  std::vector<journal::Record> refusals;
};

/// It reads only the turn's tools and secrets, so it may run on a worker.
ReplyParts parts_of(Message& message, const Turn& turn) {
  resolve_calls(message.content, turn);
  ReplyParts parts{.replied = {.message_id = message.id},
                   .refusals = guard_credentials(message.content, turn.secrets())};
  for (const ToolCall* call : blocks_of<ToolCall>(message)) {
    parts.replied.calls.push_back(*call);
    parts.calls.emplace_back(event::ToolCalled{
        call->name, call->id, {call->input, call->is_payload ? Mask::payload : Mask::prose}});
  }
  if (parts.calls.empty()) {
    parts.replied.text = text_of(message);
  }
  return parts;
}

}  // namespace

void ReplyWriter::on_pieces(std::vector<llm::ReplyPiece> pieces) {
  journal::Entry entry;
  entry.events.reserve(pieces.size());
  if (turn_.state().open_reply_id.empty()) {
    entry.records.emplace_back(journal::record::ReplyOpened{message_id_});
  }
  const security::scan::Rules rules = redactor_.rules();
  for (const llm::ReplyPiece& piece : pieces) {
    std::visit(Overloaded{
                   [&](const event::BlockStarted& block) {
                     open_block_ = block;
                     entry.events.emplace_back(block);
                   },
                   [&](const llm::ReplyDelta& delta) {
                     if (delta.type == BlockType::text) {
                       text_ += delta.text;
                     }
                     add_delta(entry, redactor_.push(delta.text, rules));
                   },
                   [&](const llm::CallDelta& delta) { add_input(entry, delta); },
                   [&](const event::BlockStopped& /*block*/) { close_block(entry); },
               },
               piece);
  }
  if (!entry.events.empty() || !entry.records.empty()) {
    turn_.log->commit(std::move(entry));
  }
}

void ReplyWriter::on_retry(event::ModelRetry retry) {
  journal::Entry entry;
  add_discard(entry, turn_.state());
  entry.events.emplace_back(std::move(retry));
  start_over(std::move(entry));
}

void ReplyWriter::on_unused_reply(const std::string& model, const Usage& usage) {
  journal::Entry entry;
  add_usage(entry, model, usage);
  turn_.log->commit(std::move(entry));
}

void ReplyWriter::on_left_out(const event::LeftOut& part) {
  if (turn_.reported_omissions.insert(part.kind + " " + part.name).second) {
    turn_.log->emit(part);
  }
}

Async<> ReplyWriter::complete(llm::Reply reply) {
  journal::Entry entry{.context_tokens = reply.usage.input_tokens + reply.usage.output_tokens};
  entry.messages.push_back({.id = message_id_,
                            .role = Role::assistant,
                            .content = std::move(reply.content),
                            .origin = reply.origin,
                            .usage = reply.usage});
  ReplyParts parts =
      co_await off_loop(journal::size_of(entry), [&] { return parts_of(entry.messages.front(), turn_); });
  parts.replied.end = end_of(reply.stop_reason);
  parts.replied.details = std::move(reply.stop_details);
  if (turn_.state().tools_off) {
    for (const ToolCall& call : parts.replied.calls) {
      parts.refusals.emplace_back(
          journal::record::Held{{call.id, tool_failure(Reason::unavailable, "tool use was turned off")}});
    }
  }
  close_block(entry);
  add_usage(entry, reply.model, reply.usage);
  std::ranges::move(parts.calls, std::back_inserter(entry.events));
  entry.in_same_commit = [this, spans = spans_of_refused(turn_, parts.replied.calls, parts.refusals)] {
    for (const Span& span : spans) {
      turn_.sink.end_span(span);
    }
  };
  entry.records.emplace_back(std::move(parts.replied));
  std::ranges::move(parts.refusals, std::back_inserter(entry.records));
  co_await turn_.log->prepare(entry);
  turn_.log->commit(std::move(entry));
}

void ReplyWriter::keep_partial_text() {
  if (trim(text_).empty()) {
    discard();
    return;
  }
  journal::Entry entry{.records = {journal::record::Replied{.message_id = message_id_}}};
  close_block(entry);
  entry.messages.push_back(
      {.id = message_id_, .role = Role::assistant, .content = {TextBlock{turn_.secrets().mask(text_)}}});
  turn_.log->commit(std::move(entry));
}

void ReplyWriter::discard() {
  journal::Entry entry;
  add_discard(entry, turn_.state());
  start_over(std::move(entry));
}

void ReplyWriter::add_delta(journal::Entry& entry, std::string text) {
  if (text.empty()) {
    return;
  }
  event::Delta delta{message_id_, std::move(text)};
  if (open_block_.value().block_type == BlockType::thinking) {
    entry.events.emplace_back(event::ThinkingDelta{std::move(delta)});
  } else {
    entry.events.emplace_back(event::TextDelta{std::move(delta)});
  }
}

void ReplyWriter::add_input(journal::Entry& entry, const llm::CallDelta& delta) {
  // Clients see nothing of a sub-agent's reply until it is whole, and a wrapped call as another tool's.
  const auto tool = turn_.find_tool(delta.tool);
  if (turn_.parent != nullptr || tool == nullptr ||
      (delta.tool == "use_tool" && !turn_.deferred_tools.empty())) {
    return;
  }
  auto input = inputs_.find(delta.call_id);
  if (input == inputs_.end()) {
    const security::scan::Rules for_payload{.values = {turn_.secrets().credentials()}};
    input = inputs_
                .try_emplace(delta.call_id, turn_.secrets(),
                             tool->traits().takes_payload ? for_payload : redactor_.rules())
                .first;
  }
  std::string text = input->second.push(delta.text);
  auto* previous = entry.events.empty() ? nullptr : std::get_if<event::ToolInputDelta>(&entry.events.back());
  if (previous != nullptr && previous->tool_call_id == delta.call_id) {
    previous->partial_json.value += text;
  } else if (!text.empty()) {
    entry.events.emplace_back(event::ToolInputDelta{message_id_, delta.call_id, delta.tool, std::move(text)});
  }
}

void ReplyWriter::close_block(journal::Entry& entry) {
  if (open_block_) {
    add_delta(entry, redactor_.finish());
    entry.events.emplace_back(event::BlockStopped{open_block_->block_index, open_block_->block_type});
    open_block_.reset();
  }
}

void ReplyWriter::start_over(journal::Entry entry) {
  turn_.log->commit(std::move(entry));
  redactor_.finish();
  message_id_ = new_id("msg");
  open_block_.reset();
  text_.clear();
  inputs_.clear();
}

}  // namespace engine::agent
