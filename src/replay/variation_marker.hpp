#pragma once

#include "replay/comparer.hpp"
#include "replay/recorded_turns.hpp"

namespace engine::replay {

enum class Mode {
  strict,
  /// The run that follows a recording at once. What differs there, although the same calls were allowed and
  /// made, depends on chance or on files that the recording lacks. So it is marked in the recording, and is
  /// no difference.
  trial,
  /// The same after the catalog has changed. What its hooks and tools now say is then not put down to chance.
  trial_after_change,
};

/// In a trial, marks in the recording what varies by chance, so that later replays do not compare it. Each
/// mark gets a note, which begins with `place`. In a strict replay it marks nothing.
class VariationMarker {
 public:
  VariationMarker(const Comparer& comparer, Mode mode, Notes& notes)
      : comparer_(comparer), mode_(mode), notes_(notes) {}

  /// For what a tool gave, before any hook.
  void mark_own_output(RecordedCall& call, const std::string& place, const ToolOutput& own);
  /// For a result that differs in something else. See `is_as_recorded`.
  void mark_result(RecordedCall& call, const std::string& place, const std::optional<std::string>& own_text,
                   const ToolOutput& output);
  /// For a call that is answered from the recording.
  void mark_refused_fetch(RecordedCall& call, const std::string& place);
  /// Whether chance explains that the model is told `told` before the reply, and not what was recorded.
  bool excuses_told(RecordedReply& reply, const std::string& place, const std::vector<std::string>& told);

 private:
  void compare_less(RecordedCall& call, const std::string& place, Compare compare);

  const Comparer& comparer_;
  Mode mode_;
  Notes& notes_;
};

}  // namespace engine::replay
