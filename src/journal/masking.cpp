#include "journal/masking.hpp"

#include "base/overloaded.hpp"
#include "journal/described_events.hpp"
#include "journal/event_json.hpp"
#include "security/result_secrets.hpp"

namespace engine::journal {
namespace {

json::value masked(json::value value, Mask kind, const security::Redactor& redactor) {
  switch (kind) {
    case Mask::streamed:
      break;
    case Mask::view:
      redactor.redact(value);
      break;
    case Mask::prose:
      redactor.for_prose().redact(value);
      break;
    case Mask::approval:
      redactor.for_prose().redact_words(value);
      break;
    case Mask::memory:
      redactor.for_memory().redact(value);
      break;
    case Mask::payload:
      redactor.secrets().mask(value);
      break;
  }
  return value;
}

void add_block(json::array& content, const Block& block, const security::Redactor& redactor) {
  std::visit(
      Overloaded{
          [&](const TextBlock& text) {
            content.push_back({{"type", "text"}, {"text", redactor.redact(text.text)}});
          },
          [&](const ThinkingBlock& thinking) {
            if (!thinking.text.empty()) {
              content.push_back({{"type", "thinking"}, {"text", redactor.redact(thinking.text)}});
            }
          },
          [](const ContextBlock& /*hidden*/) {},
          [&](const MediaBlock& media) { content.push_back(publish(media, redactor.redact(media.url))); },
          [&](const ToolCall& call) {
            content.push_back(
                {{"type", "tool_use"},
                 {"id", call.id},
                 {"name", call.name},
                 {"input", masked(call.input, call.is_payload ? Mask::payload : Mask::prose, redactor)}});
          },
          [&](const ToolResult& result) {
            json::object fields{{"type", "tool_result"},
                                {"tool_call_id", result.call_id},
                                {"output", redactor.redact(result.output.text)}};
            if (result.output.error) {
              fields["error"] = redactor.redact(result.output.error_text());
            }
            content.push_back(std::move(fields));
            for (const MediaBlock& media : result.output.media) {
              content.push_back(publish(media, redactor.redact(media.url)));
            }
          },
      },
      block);
}

}  // namespace

void mask(Event& event, const security::Redactor& redactor,
          const std::function<const security::ResultSecrets&()>& results) {
  // A request has had its asker's results applied, and must look the same in its task as in its event.
  const bool uses_results = results && !std::holds_alternative<event::RequestRaised>(event);
  event::for_each_user_text(event, [&]<class T>(T& text, Mask kind) {
    if (kind != Mask::streamed) {
      const security::Redactor informed =
          kind == Mask::prose && uses_results ? redactor.after(results()) : redactor;
      text = from_json<T>(masked(as_json(text), kind, informed));
    }
  });
}

void add_results(security::ResultSecrets& results, const std::shared_ptr<const Message>& message) {
  for (const ToolResult* result : blocks_of<ToolResult>(*message)) {
    // Sharing a message would keep the bytes of its media in memory.
    const auto add = [&](const std::string& text) {
      results.add(result->output.media.empty() ? std::shared_ptr<const std::string>(message, &text)
                                               : std::make_shared<const std::string>(text));
    };
    add(result->output.text);
    if (result->output.error) {
      add(result->output.error->message);
    }
  }
}

json::object publish(const PendingRequest& request, const security::Redactor& redactor) {
  Envelope envelope{.parent_call_id = request.parent_call_id, .event = event::raised(request)};
  mask(envelope.event, redactor);
  json::object members = members_of(envelope);
  members.erase("type");
  members["task_id"] = request.task_id;
  return members;
}

json::object publish(const MediaBlock& block, std::string_view masked_url) {
  json::object source{{"type", "url"}, {"url", masked_url}};
  if (block.base64) {
    source = {{"type", "base64"}, {"media_type", block.media_type}, {"data", *block.base64}};
  }
  return {{"type", name_of(block.kind)}, {"source", std::move(source)}};
}

json::object publish(const Message& message, const security::Redactor& redactor) {
  json::array content;
  for (const Block& block : message.content) {
    add_block(content, block, message.role == Role::assistant ? redactor.for_prose() : redactor);
  }
  json::object published{{"id", message.id},
                         {"role", name_of(message.role)},
                         {"content", std::move(content)},
                         {"created_at", to_iso(message.created_at)}};
  if (const std::size_t colon = message.origin.find(':'); colon != std::string::npos) {
    published["provider"] = message.origin.substr(0, colon);
    published["model"] = message.origin.substr(colon + 1);
  }
  if (message.usage) {
    published["usage"] = as_json(*message.usage);
  }
  return published;
}

}  // namespace engine::journal
