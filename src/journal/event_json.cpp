#include "journal/event_json.hpp"

#include <fmt/format.h>

#include "base/off_loop.hpp"
#include "journal/described_events.hpp"

namespace engine {

template <Mask Usual, class T>
struct JsonCodec<UserText<Usual, T>> {
  static json::value write(const UserText<Usual, T>& text) { return json::value_from(text.value); }
  static UserText<Usual, T> read(const json::value& stored) { return from_json<T>(stored); }
};

}  // namespace engine

namespace engine::journal {
namespace {

event::Name name_of_event(const Event& event) {
  return std::visit([](const auto& kind) { return published_name(&kind); }, event);
}

Event event_from(const json::value& stored) {
  const std::string_view type = string_at(stored.as_object(), "type");
  const std::string_view phase = string_at(stored.as_object(), "phase");
  std::optional<Event> found;
  for_each_alternative<Event>([&]<class Kind>(const Kind* kind) {
    if (const event::Name name = published_name(kind);
        name.type == type && (name.phase.empty() || name.phase == phase)) {
      found = from_json<Kind>(stored);
    }
  });
  if (!found) {
    throw std::runtime_error(fmt::format("the journal has an event of unknown type {}", type));
  }
  return std::move(*found);
}

}  // namespace

bool continues(const Envelope& envelope, const Envelope& previous) {
  const event::Delta* delta = delta_in(envelope.event);
  return delta != nullptr && envelope.event.index() == previous.event.index() && envelope.at == previous.at &&
         delta->message_id == delta_in(previous.event)->message_id;
}

std::string_view type_of(const Event& event) {
  return name_of_event(event).type;
}

std::size_t size_of(const Event& event) {
  std::size_t size = 0;
  const auto add = [&size]<class T>(const T& text, Mask /*kind*/) {
    if constexpr (std::same_as<T, std::string>) {
      size += text.size();
    } else if constexpr (std::same_as<T, json::object> || std::same_as<T, json::value>) {
      size += bounded_size(text);
    }
  };
  event::for_each_user_text(event, add);
  return size;
}

std::size_t largest_size(std::span<const Envelope> events) {
  std::size_t largest = 0;
  for (const Envelope& envelope : events) {
    largest = std::max(largest, size_of(envelope.event));
  }
  return largest;
}

json::object members_of(const Envelope& envelope) {
  const event::Name name = name_of_event(envelope.event);
  json::object members;
  members["type"] = name.type;
  if (!name.phase.empty()) {
    members["phase"] = name.phase;
  }
  for (auto& member : std::visit([](const auto& kind) { return as_json(kind); }, envelope.event)) {
    members.emplace(member.key(), std::move(member.value()));
  }
  if (!envelope.parent_call_id.empty()) {
    members["parent_tool_call_id"] = envelope.parent_call_id;
  }
  return members;
}

json::object to_json(const Envelope& envelope, std::string_view task_id) {
  json::object whole{{"type", type_of(envelope.event)},
                     {"task_id", task_id},
                     {"turn_id", envelope.turn_id},
                     {"timestamp", to_iso(envelope.at)}};
  for (auto& member : members_of(envelope)) {
    whole.emplace(member.key(), std::move(member.value()));
  }
  return whole;
}

std::string encode_commit(std::span<const Envelope> commit) {
  return encode_commit(commit.front(), encode_events(commit));
}

std::string encode_commit(const Envelope& first, std::string events) {
  events.insert(
      0, fmt::format(R"({{"turn_id":"{}","timestamp":"{}","events":[)", first.turn_id, to_iso(first.at)));
  return std::move(events) + "]}";
}

std::string encode_events(std::span<const Envelope> commit) {
  std::string text;
  for (std::size_t index = 0; index < commit.size(); ++index) {
    text += index > 0 ? "," : "";
    if (index > 0 && continues(commit[index], commit[index - 1])) {
      dump_string_to(text, delta_in(commit[index].event)->text.value);
    } else {
      dump_to(text, members_of(commit[index]));
    }
  }
  return text;
}

std::vector<Envelope> decode_commit(const json::object& stored, std::int64_t last_id) {
  const json::array& events = array_at(stored, "events");
  Envelope envelope{.id = last_id - std::ssize(events),
                    .turn_id = std::string(string_at(stored, "turn_id")),
                    .at = parse_iso(string_at(stored, "timestamp")).value()};
  std::vector<Envelope> commit;
  commit.reserve(events.size());
  for (const json::value& event : events) {
    ++envelope.id;
    if (event.is_string()) {
      delta_in(envelope.event)->text = std::string(event.get_string());
    } else {
      envelope.event = event_from(event);
      envelope.parent_call_id = string_at(event.as_object(), "parent_tool_call_id");
    }
    commit.push_back(envelope);
  }
  return commit;
}

}  // namespace engine::journal
