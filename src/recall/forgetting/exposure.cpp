#include "recall/forgetting/exposure.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "memory/wording.hpp"
#include "recall/memory_lines.hpp"

namespace engine::recall {
namespace {

std::vector<journal::Cut> cuts_in(const Target& target, const Exposure& exposure, Author author,
                                  std::string_view text) {
  using enum Exposure::Turn;
  std::vector<journal::Cut> cuts;
  if (!exposure.has_seen) {
    return cuts;
  }
  if (author != Author::user && exposure.turn == forgotten) {
    return journal::cut_all(text);
  }
  if (author == Author::tool || author == Author::tool_given_target) {
    // A value in a tool result is part of a file or a page, unless the tool only echoes its call.
    const auto search = author == Author::tool ? Traces::Search::runs : Traces::Search::runs_and_lone_values;
    return target.traces.find(text, search, exposure.supplied);
  }
  if (author == Author::model) {
    cuts = target.traces.find(text, Traces::Search::runs_and_values, exposure.supplied);
  } else if (exposure.turn == asking) {
    cuts = target.traces.find_in_request(text);
  }
  if (exposure.turn == source) {
    for (const Statement* statement : target.statements.possibly_in(text)) {
      std::ranges::copy(author == Author::model ? statement->find_restatements(text)
                                                : statement->find_source_sentences(text),
                        std::back_inserter(cuts));
    }
  }
  return cuts;
}

/// `item` is what a line or an event shows of a changed item.
void update_shown_item(const Target& target, json::object& item) {
  if (const auto corrected = target.new_lines.find(std::string(string_at(item, "id")));
      corrected != target.new_lines.end()) {
    json::object line = corrected->second;
    if (const json::value* why = item.if_contains("why")) {
      line["why"] = *why;
    }
    item = std::move(line);
  }
  const std::string_view shown = string_at(item, "text");
  const auto known = target.new_texts.find(std::string(string_at(item, "id")));
  const bool is_excerpt = shown.starts_with("[...]") || shown.ends_with("[...]");
  const Exposure whole{.has_seen = true, .turn = Exposure::Turn::source};
  const std::string text = known != target.new_texts.end() && !is_excerpt
                               ? known->second
                               : journal::censored(shown, cutter_for(target, whole, Author::model));
  item["text"] = text;
  if (json::value* why = item.if_contains("why"); why != nullptr && why->as_object().contains("words")) {
    json::array& words = why->at("words").as_array();
    const auto is_gone = [&](const json::value& word) {
      return memory::support_for(word.as_string(), text) < 1;
    };
    words.erase(std::remove_if(words.begin(), words.end(), is_gone), words.end());
  }
}

}  // namespace

journal::Cutter cutter_for(const Target& target, const Exposure& exposure, Author author) {
  return std::bind_front(cuts_in, std::cref(target), std::cref(exposure), author);
}

std::string_view item_shown_by(std::string_view line) {
  const std::string_view rest =
      line.starts_with(memory_line_start) ? line.substr(memory_line_start.size()) : "";
  return rest.substr(0, rest.find('"'));
}

std::set<std::string> update_recalled_lines(const Target& target, json::value& text) {
  std::set<std::string> ids;
  std::string kept;
  for (const std::string_view line : split(text.as_string(), '\n')) {
    const std::string_view id = item_shown_by(line);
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

}  // namespace engine::recall
