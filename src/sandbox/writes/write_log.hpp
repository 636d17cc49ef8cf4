#pragma once

// What the sandbox's write recorder tells the Engine. The records go to a file, so that they outlast a crash
// of either side, and single marks on two pipes say when there is something to read.
//
// The log is a series of segments. In each, a path has a `before` record from just before the program first
// wrote it, and then an `after` record. It has several such pairs if somebody else changed it in between.

#include <string>
#include <string_view>

#include "sandbox/writes/file_state.hpp"

namespace engine::sandbox::write_log {

/// A log is a file in the checkpoints folder, and its name begins so.
inline constexpr std::string_view file_prefix = "writes";

/// From the Engine: end the segment now. The recorder answers with the same mark.
inline constexpr char flush_mark = 'f';
/// From the recorder: the program is about to make a write that cannot be followed. The program is held until
/// the Engine has taken a snapshot and answered with the same mark.
inline constexpr char snapshot_mark = 's';
/// From the recorder: the log could not be written, so it lacks some changes.
inline constexpr char incomplete_mark = '!';
/// From the recorder: the log is finished.
inline constexpr char finished_mark = '.';

void put_before(std::string& log, std::string_view path, const FileState& state);
void put_after(std::string& log, std::string_view path, const FileState& state);
void put_move(std::string& log, std::string_view from, std::string_view to);
void put_segment_end(std::string& log);

struct Segment {
  /// Oldest first, without those that changed nothing.
  FileChanges changes;
  FileMoves moves;
};

/// Consumes the whole segments at the start of `log`, and returns them as one. If the log `is_finished`, the
/// rest counts too, and a path that lacks its `after` record is `unseen` afterwards.
Segment take_segments(std::string_view& log, bool is_finished);

}  // namespace engine::sandbox::write_log
