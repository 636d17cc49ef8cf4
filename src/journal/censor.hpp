#pragma once

// Cuts text out of the journal's JSON, and leaves its structure as it is.

#include <functional>
#include <string>
#include <vector>

#include "base/erased_text.hpp"
#include "types/event.hpp"

namespace engine::journal {

/// A range of bytes that `erased_text` takes the place of.
struct Cut {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// Finds the parts of a text to erase. The cuts may come in any order, and may overlap.
using Cutter = std::function<std::vector<Cut>(std::string_view text)>;

/// The cutter that leaves nothing.
std::vector<Cut> cut_all(std::string_view text);
std::string censored(std::string_view text, const Cutter& cutter);

/// Censors every string, number and member name in `value`.
void censor_value(json::value& value, const Cutter& cutter);
/// The same for a call's input, whose parameters keep their names if those are plain words.
void censor_input(json::value& input, const Cutter& cutter);
/// Censors the deltas of one streamed text. A word can be split between them, so they are searched as one
/// text, and each keeps its own part of what remains.
void censor_deltas(const std::vector<std::string*>& deltas, const Cutter& cutter);
/// The same for the deltas of a call's input, which add up to JSON or to its start. If anything is cut, the
/// first delta gets all that remains. Nothing remains of an input that was never finished.
void censor_input_deltas(const std::vector<std::string*>& deltas, const Cutter& cutter);
/// Censors every UserText member of `event`.
void censor_event(Event& event, const Cutter& cutter);

/// Censors a stored block. A call that changes is marked as defective, so that it never runs with the altered
/// input.
void censor_block(json::object& block, const Cutter& cutter);
/// Empties a stored call or result. They stay, so that each result still has its call.
void erase_block(json::object& block);

}  // namespace engine::journal
