#include "server/sse_encoder.hpp"

#include <fmt/format.h>

#include "journal/event_json.hpp"

namespace engine::server {

std::string encode_sse(std::span<const Envelope> events, std::string_view task_id) {
  constexpr std::size_t usual_frame_bytes = 256;
  std::string frames;
  frames.reserve(events.size() * usual_frame_bytes);
  // Most events are deltas that differ from the one before them only in their id and their text, which comes
  // last.
  std::string before_id;
  std::string before_text;
  for (std::size_t index = 0; index < events.size(); ++index) {
    const Envelope& envelope = events[index];
    const event::Delta* delta = delta_in(envelope.event);
    if (delta == nullptr) {
      frames.append("event: ").append(journal::type_of(envelope.event));
      if (envelope.id != 0) {
        frames.append("\nid: ").append(std::to_string(envelope.id));
      }
      frames.append("\ndata: ").append(dump(journal::to_json(envelope, task_id))).append("\n\n");
      continue;
    }
    if (index == 0 || !journal::continues(envelope, events[index - 1])) {
      json::object members = journal::to_json(envelope, task_id);
      members.erase("text");
      before_id = fmt::format("event: {}\nid: ", journal::type_of(envelope.event));
      before_text = "\ndata: " + dump(members);
      before_text.replace(before_text.size() - 1, 1, R"(,"text":)");
    }
    const fmt::format_int id(envelope.id);
    dump_string_to(frames.append(before_id).append(id.data(), id.size()).append(before_text),
                   delta->text.value);
    frames += "}\n\n";
  }
  return frames;
}

Response event_stream(ChunkSource source) {
  return {.headers = {{"Content-Type", "text/event-stream"},
                      {"Cache-Control", "no-cache"},
                      // Keeps nginx from holding events back.
                      {"X-Accel-Buffering", "no"}},
          .stream = std::move(source)};
}

}  // namespace engine::server
