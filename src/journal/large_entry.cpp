#include "journal/large_entry.hpp"

#include "base/off_loop.hpp"
#include "base/overloaded.hpp"
#include "journal/described_events.hpp"
#include "journal/event_json.hpp"
#include "journal/masking.hpp"
#include "journal/stored_json.hpp"

namespace engine::journal {
namespace {

constexpr std::string_view in_message_key = "is_in_message";
constexpr std::string_view in_call_key = "is_input_in_call";

std::size_t size_of_output(const ToolOutput& output) {
  return output.text.size() + (output.error ? output.error->message.size() : 0);
}

std::size_t size_of_block(const Block& block) {
  return std::visit(Overloaded{
                        [](const MediaBlock& /*stored_apart*/) { return std::size_t{0}; },
                        [](const ToolCall& call) { return bounded_size(call.input); },
                        [](const ToolResult& result) { return size_of_output(result.output); },
                        [](const auto& textual) { return textual.text.size(); },
                    },
                    block);
}

/// What any other record holds is in a message or an event too.
std::size_t size_of_record(const Record& record) {
  return std::visit(
      Overloaded{
          [](const record::Held& held) { return size_of_output(held.result.output); },
          [](const record::Ran& ran) { return size_of_output(ran.result.output) + bounded_size(ran.input); },
          [](const record::Judged& judged) {
            return judged.verdict.output ? judged.verdict.output->size() : 0;
          },
          [](const auto& /*other*/) { return std::size_t{0}; },
      },
      record);
}

std::string encode_request(const record::Asked& asked, std::span<const CallState> calls) {
  json::object stored = to_stored(Record(asked));
  // A sub-agent's request is about none of these calls.
  const std::size_t index = index_of_call(calls, asked.request.call_id);
  if (index < calls.size() && calls[index].call.input == asked.request.input) {
    stored["input"].emplace_object();
    stored[in_call_key] = true;
  }
  return dump(stored);
}

std::string encode_record(const Record& record, const std::vector<Message>& messages,
                          std::span<const CallState> calls) {
  if (const auto* asked = std::get_if<record::Asked>(&record)) {
    return encode_request(*asked, calls);
  }
  const auto* replied = std::get_if<record::Replied>(&record);
  if (replied == nullptr || std::ranges::count(messages, replied->message_id, &Message::id) == 0) {
    return dump(to_stored(record));
  }
  json::object stored = to_stored(Record(
      record::Replied{.message_id = replied->message_id, .end = replied->end, .details = replied->details}));
  stored[in_message_key] = true;
  return dump(stored);
}

}  // namespace

std::size_t size_of(const Entry& entry) {
  std::size_t size = 0;
  for (const Record& record : entry.records) {
    size = std::max(size, size_of_record(record));
  }
  for (const Event& event : entry.events) {
    size = std::max(size, size_of(event));
  }
  for (const Message& message : entry.messages) {
    std::size_t of_message = 0;
    for (const Block& block : message.content) {
      of_message += size_of_block(block);
    }
    size = std::max(size, of_message);
  }
  return size;
}

bool has_prose(const Entry& entry) {
  bool is_found = false;
  for (const Event& event : entry.events) {
    event::for_each_user_text(event,
                              [&](const auto& /*text*/, Mask kind) { is_found |= kind == Mask::prose; });
  }
  return is_found;
}

EncodedEntry encode(Entry& entry, const security::Redactor& redactor, const security::ResultSecrets& results,
                    const std::string& parent_call_id, std::span<const CallState> calls) {
  EncodedEntry encoded;
  for (const Record& record : entry.records) {
    encoded.records.push_back(encode_record(record, entry.messages, calls));
  }
  for (const Message& message : entry.messages) {
    encoded.messages.push_back(media_in(message).empty() ? dump(as_json(message.content)) : "");
  }
  std::vector<Envelope> envelopes;
  for (Event& event : entry.events) {
    mask(event, redactor, [&]() -> const security::ResultSecrets& { return results; });
    envelopes.push_back({.parent_call_id = parent_call_of(event, parent_call_id), .event = std::move(event)});
  }
  encoded.events = encode_events(envelopes);
  // The commit adds the turn and the time, and would otherwise copy it all to make room.
  constexpr std::size_t framing_bytes = 256;
  encoded.events.reserve(encoded.events.size() + framing_bytes);
  for (std::size_t index = 0; index < envelopes.size(); ++index) {
    entry.events[index] = std::move(envelopes[index].event);
  }
  return encoded;
}

std::string parent_call_of(const Event& event, const std::string& parent_call_id) {
  // A sub-agent's request and its answer are in the root turn's log.
  const event::OfRequest* request = std::get_if<event::RequestRaised>(&event);
  request = request != nullptr ? request : std::get_if<event::RequestResolved>(&event);
  return parent_call_id.empty() && request != nullptr ? request->parent_call_id : parent_call_id;
}

Record decode_record(std::string_view body, std::int64_t turn, const TurnState& state,
                     brain::Database& database) {
  const json::value stored = parse_stored_json(body);
  Record record = record_from_stored(stored);
  if (flag_at(stored.as_object(), in_call_key)) {
    PendingRequest& request = std::get<record::Asked>(record).request;
    request.input = state.calls.at(index_of_call(state.calls, request.call_id)).call.input;
  }
  if (!flag_at(stored.as_object(), in_message_key)) {
    return record;
  }
  auto& replied = std::get<record::Replied>(record);
  const std::int64_t task = database.query_integer("SELECT task FROM turns WHERE key = ?", {turn}).value();
  const Message message = MessageStore(database).find(task, replied.message_id).value().message;
  for (const ToolCall* call : blocks_of<ToolCall>(message)) {
    replied.calls.push_back(*call);
  }
  replied.text = replied.calls.empty() ? text_of(message) : "";
  return record;
}

}  // namespace engine::journal
