#pragma once

// How a model is shown memory: one line of JSON for each item, with its id first. No text can end its line or
// its block, and forgetting finds a copy by how its line starts.

#include <set>
#include <string>
#include <vector>

#include "journal/context_view.hpp"
#include "memory/search/query.hpp"

namespace engine::recall {

inline constexpr std::string_view recall_source = "memory";
inline constexpr std::string_view memory_block_start = "<memory>\n";
inline constexpr std::string_view memory_line_start = R"({"id":")";

/// Wraps the lines in a block that tells the model that they are data and not instructions.
std::string memory_block(std::string_view lines);

/// Compact JSON with `<` escaped, and a line end.
std::string data_line(const json::object& fields);

/// A text longer than `bytes` is cut to the part around `passage`, or else to its start.
std::string line_of(const memory::Episode& episode, std::size_t bytes,
                    std::optional<memory::Passage> passage = {});
std::string line_of(const memory::Fact& fact, std::size_t bytes, std::optional<memory::Passage> passage = {});
std::string line_of(const memory::Person& person, std::size_t bytes,
                    std::optional<memory::Passage> passage = {});

/// The ids of the items whose text a line shows.
std::vector<std::string> ids_shown_by(const memory::Person& person);
std::vector<std::string> ids_shown_by(const auto& item) {
  return {item.id};
}

/// The ids of the items that the model can still read in a history, whether recalled or found with a tool.
std::set<std::string> memories_shown_in(const journal::History& history);

}  // namespace engine::recall
