#include "server/sse_encoder.hpp"

#include <fmt/format.h>

#include "journal/event_json.hpp"

namespace engine::server {

std::string encode_sse(std::span<const Envelope> events, std::string_view task_id) {
  constexpr std::size_t usual_frame_bytes = 256;
  std::string frames;
  frames.reserve(events.size() * usual_frame_bytes);
  // Most events are deltas that differ from the one before them only in their text, which comes last.
  std::string up_to_text;
  for (std::size_t index = 0; index < events.size(); ++index) {
    const Envelope& envelope = events[index];
    frames.append("event: ").append(journal::type_of(envelope.event));
    if (envelope.id != 0) {
      frames.append("\nid: ").append(fmt::format_int(envelope.id).c_str());
    }
    frames += "\ndata: ";
    if (const event::Delta* delta = delta_in(envelope.event)) {
      if (index == 0 || !journal::continues(envelope, events[index - 1])) {
        json::object members = journal::to_json(envelope, task_id);
        members.erase("text");
        up_to_text = dump(members);
        up_to_text.replace(up_to_text.size() - 1, 1, R"(,"text":)");
      }
      dump_string_to(frames += up_to_text, delta->text.value);
      frames += '}';
    } else {
      frames += dump(journal::to_json(envelope, task_id));
    }
    frames += "\n\n";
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
