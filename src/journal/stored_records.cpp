#include <stdexcept>

#include "journal/stored_json.hpp"

namespace engine::journal::record {

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are lists.
#define ENGINE_DESCRIBE_RECORD(Kind, name, members)              \
  BOOST_DESCRIBE_STRUCT(Kind, (), members)                       \
  constexpr std::string_view stored_name(const Kind* /*kind*/) { \
    return name;                                                 \
  }

ENGINE_DESCRIBE_RECORD(Resumed, "resumed", ())
ENGINE_DESCRIBE_RECORD(CancelRequested, "cancel_requested", ())
ENGINE_DESCRIBE_RECORD(Recalled, "recalled", (message_id))
ENGINE_DESCRIBE_RECORD(ReplyOpened, "reply_opened", (message_id))
ENGINE_DESCRIBE_RECORD(ReplyDiscarded, "reply_discarded", ())
ENGINE_DESCRIBE_RECORD(Replied, "replied", (message_id, calls, text, end, details))
ENGINE_DESCRIBE_RECORD(Compacted, "compacted", (is_summary))
ENGINE_DESCRIBE_RECORD(Spent, "spent", (usage))
ENGINE_DESCRIBE_RECORD(SubAgentStepped, "sub_agent_stepped", ())
ENGINE_DESCRIBE_RECORD(Nudged, "nudged", (reason))
ENGINE_DESCRIBE_RECORD(LastStep, "last_step", (limit, message))
ENGINE_DESCRIBE_RECORD(ContextGiven, "context_given", (text))
ENGINE_DESCRIBE_RECORD(Instructed, "instructed", (text))
ENGINE_DESCRIBE_RECORD(Dispatched, "dispatched", (call_id))
ENGINE_DESCRIBE_RECORD(Ran, "ran", (result, input, notes))
ENGINE_DESCRIBE_RECORD(Judged, "judged", (key, verdict))
ENGINE_DESCRIBE_RECORD(Halted, "halted", (reason, is_refusal))
ENGINE_DESCRIBE_RECORD(Held, "held", (result))
ENGINE_DESCRIBE_RECORD(Delivered, "delivered", (failed, fingerprint, has_unknown_effects))
ENGINE_DESCRIBE_RECORD(Asked, "asked", ())
ENGINE_DESCRIBE_RECORD(Answered, "answered", (request_id))
ENGINE_DESCRIBE_RECORD(SteerQueued, "steer_queued", (message_id, text, sent_at))
ENGINE_DESCRIBE_RECORD(SteersDelivered, "steers_delivered", ())

}  // namespace engine::journal::record

namespace engine {

namespace record = journal::record;

BOOST_DESCRIBE_STRUCT(Question, (),
                      (kind, text, reason, options, operation, is_destructive, implied_operation,
                       survives_restart, suggested_rule, is_editable, diff))
BOOST_DESCRIBE_STRUCT(PendingRequest, (),
                      (id, task_id, tool, call_id, input, is_payload, created_at, expires_at, asker,
                       parent_call_id))
BOOST_DESCRIBE_STRUCT(Answer, (), (source, text, feedback, content, remember, input))
BOOST_DESCRIBE_STRUCT(Verdict, (), (decision, reason, context, input, output, halts))

namespace {

json::object merged(json::object first, const json::object& second) {
  first.insert(second.begin(), second.end());
  return first;
}

}  // namespace

// These two records are stored flat.
template <>
struct JsonCodec<record::Asked> {
  static json::object write(const record::Asked& asked) {
    return merged(as_json(asked.request), as_json(asked.request.question));
  }
  static record::Asked read(const json::value& stored) {
    record::Asked asked{from_json<PendingRequest>(stored)};
    asked.request.question = from_json<Question>(stored);
    return asked;
  }
};

template <>
struct JsonCodec<record::Answered> {
  static json::object write(const record::Answered& answered) {
    return merged(members_as_json(answered), as_json(answered.answer));
  }
  static record::Answered read(const json::value& stored) {
    return {journal::text_at(stored.as_object(), "request_id"), from_json<Answer>(stored)};
  }
};

}  // namespace engine

namespace engine::journal {

json::object to_stored(const Record& record) {
  return std::visit(
      [](const auto& step) {
        json::object stored = as_json(step);
        stored["type"] = stored_name(&step);
        return stored;
      },
      record);
}

Record record_from_stored(const json::value& stored) {
  const std::string_view type = string_at(stored.as_object(), "type");
  std::optional<Record> found;
  for_each_alternative<Record>([&]<class Kind>(const Kind* kind) {
    if (stored_name(kind) == type) {
      found = from_json<Kind>(stored);
    }
  });
  if (!found) {
    throw std::runtime_error("the journal has a record of unknown type " + std::string(type));
  }
  return std::move(*found);
}

}  // namespace engine::journal
