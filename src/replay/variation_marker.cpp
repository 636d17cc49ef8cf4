#include "replay/variation_marker.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "catalog/builtin_names.hpp"
#include "replay/result_comparison.hpp"

namespace engine::replay {
namespace {

/// The Engine opens a hook's words with a line that says so.
std::vector<std::string> from_hooks(std::vector<std::string> told) {
  std::erase_if(told,
                [](std::string_view text) { return !text.substr(0, text.find('\n')).contains(" hook "); });
  return told;
}

}  // namespace

void VariationMarker::mark_own_output(RecordedCall& call, const std::string& place, const ToolOutput& own) {
  const bool is_of_catalog = !catalog::is_builtin_tool(call.name) || call.name == "read_skill_file" ||
                             call.name == "run_skill_script";
  const bool may_mark = mode_ == Mode::trial || (mode_ == Mode::trial_after_change && !is_of_catalog);
  if (may_mark && !is_same_own_output(comparer_, call.result, own)) {
    compare_less(call, place, has_same_status(call.result, own) ? Compare::status : Compare::nothing);
  }
}

void VariationMarker::mark_result(RecordedCall& call, const std::string& place,
                                  const std::optional<std::string>& own_text, const ToolOutput& output) {
  if (mode_ == Mode::strict) {
    return;
  }
  const RecordedResult& recorded = call.result;
  const bool same_status = has_same_status(recorded, output);
  if (!own_text || is_refusal(recorded) || is_refusal(output)) {
    // Such as a refusal whose words hold a count, or a request that had expired.
    compare_less(call, place, same_status ? Compare::status : Compare::output);
  } else if (mode_ == Mode::trial && recorded.replaced) {
    compare_less(call, place, same_status ? Compare::status : Compare::nothing);
  } else if (mode_ == Mode::trial && !recorded.notes.empty() && output.text != *own_text) {
    call.notes_vary = true;
    notes_.push_back(place + ": what hooks add to its result varies, and is not compared.");
  }
}

void VariationMarker::mark_refused_fetch(RecordedCall& call, const std::string& place) {
  // A fetch may have passed the rules, and then have been refused for the address that its name had.
  if (mode_ != Mode::strict && is_refusal(call.result) && !call.fetches.empty()) {
    compare_less(call, place, Compare::nothing);
  }
}

bool VariationMarker::excuses_told(RecordedReply& reply, const std::string& place,
                                   const std::vector<std::string>& told) {
  const std::vector<std::string> before = from_hooks(reply.told);
  const std::vector<std::string> now = from_hooks(told);
  // Chance changes what a hook says, and not whether it speaks.
  const bool may_be_chance =
      mode_ == Mode::trial_after_change
          ? comparer_.is_same(fmt::to_string(fmt::join(before, "\n")), fmt::to_string(fmt::join(now, "\n")))
          : before.size() == now.size();
  if (may_be_chance && mode_ != Mode::strict && !std::exchange(reply.told_varies, true)) {
    notes_.push_back(place + ": what hooks or checks tell the model varies, and is not compared.");
  }
  return may_be_chance && reply.told_varies;
}

void VariationMarker::compare_less(RecordedCall& call, const std::string& place, Compare compare) {
  if (compare > call.compare) {
    call.compare = compare;
    notes_.push_back(fmt::format("{}: its result is not the same when it runs again, so only {} is compared.",
                                 place,
                                 compare == Compare::status ? "whether it fails" : "whether it may run"));
  }
}

}  // namespace engine::replay
