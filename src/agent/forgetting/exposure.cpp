#include "agent/forgetting/exposure.hpp"

#include <algorithm>

#include "agent/recall/memory_lines.hpp"
#include "base/text.hpp"
#include "memory/wording.hpp"

namespace engine {
namespace {

std::vector<Cut> cuts_in(const Target& target, const Exposure& exposure, Author author,
                         std::string_view text) {
  using enum Exposure::Turn;
  std::vector<Cut> cuts;
  if (!exposure.has_seen) {
    return cuts;
  }
  if (author != Author::user && exposure.turn == forgotten) {
    return cut_all(text);
  }
  if (author != Author::user) {
    // A value in a later tool result is part of a file or a page, and not a repetition.
    const bool has_values = author == Author::model || exposure.turn == source;
    cuts = target.traces.find(text, has_values ? Traces::Search::runs_and_values : Traces::Search::runs,
                              exposure.supplied);
  } else if (exposure.turn == asking) {
    cuts = target.traces.find_in_request(text);
  }
  if (author != Author::tool && exposure.turn == source) {
    for (const Statement& statement : target.statements) {
      std::ranges::copy(statement.find_sentences(text), std::back_inserter(cuts));
    }
  }
  return cuts;
}

/// `item` is what a line or an event shows of a changed item.
void update_shown_item(const Target& target, json::object& item) {
  const std::string_view shown = string_at(item, "text");
  const auto known = target.new_texts.find(std::string(string_at(item, "id")));
  const bool is_excerpt = shown.starts_with("[...]") || shown.ends_with("[...]");
  const Exposure whole{.has_seen = true, .turn = Exposure::Turn::source};
  const std::string text = known != target.new_texts.end() && !is_excerpt
                               ? known->second
                               : censored(shown, cutter_for(target, whole, Author::model));
  item["text"] = text;
  if (json::value* why = item.if_contains("why"); why != nullptr && why->as_object().contains("words")) {
    json::array& words = why->at("words").as_array();
    const auto is_gone = [&](const json::value& word) { return support_for(word.as_string(), text) < 1; };
    words.erase(std::remove_if(words.begin(), words.end(), is_gone), words.end());
  }
}

}  // namespace

Cutter cutter_for(const Target& target, const Exposure& exposure, Author author) {
  return std::bind_front(cuts_in, std::cref(target), std::cref(exposure), author);
}

std::set<std::string> update_recalled_lines(const Target& target, json::value& text) {
  std::set<std::string> ids;
  std::string kept;
  for (const std::string_view line : split(text.as_string(), '\n')) {
    const std::string_view rest =
        line.starts_with(memory_line_start) ? line.substr(memory_line_start.size()) : "";
    const std::string_view id = rest.substr(0, rest.find('"'));
    const Traces::ItemFate fate = target.traces.fate_of(id);
    if (fate == Traces::ItemFate::kept) {
      kept.append(line).append("\n");
      continue;
    }
    ids.emplace(id);
    // A line that compaction has cut short is no longer JSON.
    if (auto item = parse_json(line); item && fate == Traces::ItemFate::changed) {
      update_shown_item(target, item->as_object());
      kept += data_line(item->as_object());
    }
  }
  if (!ids.empty()) {
    text = std::string_view(kept).substr(0, kept.size() - 1);
  }
  return ids;
}

std::set<std::string> update_recalled_items(const Target& target, json::array& items) {
  std::set<std::string> ids;
  json::array kept;
  for (json::value& item : items) {
    const std::string id(string_at(item.as_object(), "id"));
    const Traces::ItemFate fate = target.traces.fate_of(id);
    if (fate != Traces::ItemFate::kept) {
      ids.insert(id);
    }
    if (fate == Traces::ItemFate::changed) {
      update_shown_item(target, item.as_object());
    }
    if (fate != Traces::ItemFate::erased) {
      kept.push_back(std::move(item));
    }
  }
  items = std::move(kept);
  return ids;
}

}  // namespace engine
