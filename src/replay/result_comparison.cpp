#include "replay/result_comparison.hpp"

#include <fmt/format.h>

#include "sandbox/command_report.hpp"

namespace engine::replay {
namespace {

std::string whole_text(std::string error, std::string_view text) {
  if (!text.empty()) {
    sandbox::append_line(error, text);
  }
  return error;
}

std::string with_notes(std::string text, const std::vector<std::string>& notes) {
  for (const std::string& note : notes) {
    sandbox::append_line(text, fmt::format("[{}]", note));
  }
  return text;
}

std::string whole_text(const RecordedResult& result) {
  return whole_text(result.error, with_notes(result.text, result.notes));
}

}  // namespace

Reason reason_of(const RecordedResult& result) {
  return parse_tool_error(result.error).reason;
}

bool has_same_status(const RecordedResult& recorded, const ToolOutput& output) {
  return output.error ? !recorded.error.empty() && output.error->reason == reason_of(recorded)
                      : recorded.error.empty();
}

bool is_refusal(const RecordedResult& result) {
  return reason_of(result) == Reason::permission_denied || reason_of(result) == Reason::unknown_tool;
}

bool is_refusal(const ToolOutput& output) {
  return is_refusal(RecordedResult{.error = output.error_text()});
}

bool is_same_own_output(const Comparer& comparer, const RecordedResult& recorded, const ToolOutput& own) {
  return comparer.is_same(whole_text(recorded.error, recorded.text), whole_text(own.error_text(), own.text));
}

bool is_as_recorded(const Comparer& comparer, const RecordedCall& call,
                    const std::optional<std::string>& own_text, const ToolOutput& output) {
  const RecordedResult& recorded = call.result;
  const Compare compare = call.compare;
  if (comparer.is_same(whole_text(recorded), whole_text(output.error_text(), output.text))) {
    return true;
  }
  const bool same_status = has_same_status(recorded, output);
  if (!own_text || is_refusal(recorded) || is_refusal(output)) {
    return compare != Compare::output && same_status;
  }
  if (recorded.replaced) {
    // The tool's own output is not known. A hook must still replace it.
    const bool is_replaced = !comparer.is_same(with_notes(*own_text, recorded.notes), output.text);
    return is_replaced && (compare == Compare::nothing || (compare == Compare::status && same_status));
  }
  // An output that varies was set back to the recorded one. So if it is the same, hooks made the difference.
  const bool has_notes = output.text.size() > own_text->size() && output.text.starts_with(*own_text);
  return call.notes_vary && has_notes &&
         is_same_own_output(comparer, recorded, {.text = *own_text, .error = output.error});
}

std::string describe_difference(const Comparer& comparer, const RecordedResult& recorded,
                                const ToolOutput& output) {
  return fmt::format("{}\n{}",
                     is_refusal(output) && !is_refusal(recorded) ? "it is now refused" : "its result differs",
                     comparer.contrast(whole_text(recorded), whole_text(output.error_text(), output.text)));
}

}  // namespace engine::replay
