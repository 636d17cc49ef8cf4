#include "sandbox/writes/write_log.hpp"

#include <unordered_map>

namespace engine::sandbox::write_log {
namespace {

enum class Tag : char { before = 'b', after = 'a', move = 'm', segment_end = 'e' };

/// Every record has this many fields. The first is the tag and a path.
constexpr int fields_in_record = 3;

void put_head(std::string& log, Tag tag, std::string_view path) {
  log.push_back(static_cast<char>(tag));
  put_field(log, path);
}

/// Empty if the log has no whole record left.
std::string_view take_record(std::string_view& log) {
  std::size_t size = 0;
  for (int field = 0; field < fields_in_record; ++field) {
    const std::size_t end = log.find('\0', size);
    if (end == std::string_view::npos) {
      return {};
    }
    size = end + 1;
  }
  const std::string_view record = log.substr(0, size);
  log.remove_prefix(size);
  return record;
}

Tag tag_of(std::string_view record) {
  return static_cast<Tag>(record.front());
}

std::size_t size_of_whole_segments(std::string_view log) {
  std::size_t size = 0;
  std::string_view rest = log;
  for (auto record = take_record(rest); !record.empty(); record = take_record(rest)) {
    if (tag_of(record) == Tag::segment_end) {
      size = log.size() - rest.size();
    }
  }
  return size;
}

}  // namespace

void put_before(std::string& log, std::string_view path, const FileState& state) {
  put_head(log, Tag::before, path);
  put_state(log, state);
}

void put_after(std::string& log, std::string_view path, const FileState& state) {
  put_head(log, Tag::after, path);
  put_state(log, state);
}

void put_move(std::string& log, std::string_view from, std::string_view to) {
  put_head(log, Tag::move, from);
  put_field(log, to);
  put_field(log, "");
}

void put_segment_end(std::string& log) {
  put_head(log, Tag::segment_end, "");
  put_state(log, {});
}

Segment take_segments(std::string_view& log, bool is_finished) {
  std::string_view records = log.substr(0, is_finished ? log.size() : size_of_whole_segments(log));
  log.remove_prefix(records.size());

  Segment segment;
  std::unordered_map<std::string_view, std::size_t> latest_change;
  for (auto record = take_record(records); !record.empty(); record = take_record(records)) {
    const Tag tag = tag_of(record);
    record.remove_prefix(1);
    const std::string_view path = take_field(record);
    if (tag == Tag::before) {
      latest_change[path] = segment.changes.size();
      segment.changes.push_back({std::string(path), take_state(record), {.kind = FileKind::unseen}});
    } else if (tag == Tag::after && latest_change.contains(path)) {
      segment.changes[latest_change[path]].after = take_state(record);
    } else if (tag == Tag::move) {
      segment.moves.push_back({std::string(path), std::string(take_field(record))});
    }
  }
  std::erase_if(segment.changes, [](const FileChange& change) { return change.before == change.after; });
  return segment;
}

}  // namespace engine::sandbox::write_log
