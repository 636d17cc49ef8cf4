#include "journal/released_frames.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "journal/event_json.hpp"

namespace engine::journal {

std::vector<Envelope> decode_frames(std::string_view frames, std::int64_t last_id) {
  constexpr std::string_view data_field = "data: ";
  json::array events;
  for (const std::string_view line : split(frames, '\n')) {
    if (line.starts_with(data_field)) {
      events.push_back(parse_stored_json(line.substr(data_field.size())));
    } else if (line.starts_with('+')) {
      // A delta that went on from the one before it was cut down to `+"text"}`.
      events.push_back(parse_stored_json(line.substr(1, line.size() - 2)));
    }
  }
  json::object commit = events.at(0).as_object();
  commit["events"] = std::move(events);
  return decode_commit(commit, last_id);
}

std::string encode_frames(std::span<const Envelope> commit, std::string_view task_id) {
  std::string frames;
  for (const Envelope& envelope : commit) {
    frames += fmt::format("event: {}\nid: {}\ndata: {}\n\n", type_of(envelope.event), envelope.id,
                          dump(to_json(envelope, task_id)));
  }
  return frames;
}

}  // namespace engine::journal
