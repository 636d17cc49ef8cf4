#include "recall/selection.hpp"

#include <algorithm>
#include <map>

#include "agent/context/token_estimate.hpp"
#include "memory/vectors/passages.hpp"
#include "recall/memory_lines.hpp"

namespace engine::recall {
namespace {

constexpr std::int64_t min_item_bytes = memory::max_passage_bytes;
constexpr std::int64_t max_item_bytes = 1000;

class Selector {
 public:
  Selector(const journal::History& history, std::int64_t tokens)
      : shown_items_(memories_shown_in(history)),
        item_bytes_(static_cast<std::size_t>(std::clamp(tokens, min_item_bytes, max_item_bytes))),
        budget_(tokens - agent::estimate_tokens(memory_block(""))) {
    for (const journal::HistoryEntry& entry : history.entries) {
      shown_messages_.insert(entry.message->id);
      for (const TextBlock* block : blocks_of<TextBlock>(*entry.message)) {
        shown_texts_.insert(block->text);
      }
    }
    shown_texts_.insert(history.view.requests.begin(), history.view.requests.end());
  }

  /// Whatever is offered next may fill the budget up to this share, which leaves room for the stores after
  /// it.
  void fill_up_to(double share) { limit_ = static_cast<std::int64_t>(static_cast<double>(budget_) * share); }

  /// A rule goes whole, and outside the budget: the store has a limit of its own on them.
  void offer_rule(const memory::Fact& rule) {
    if (!shown_items_.contains(rule.id) && !is_in_history(rule)) {
      std::string line = line_of(rule, rule.content.size());
      json::object fields = parse_stored_json(line).as_object();
      add(rule, std::move(line), std::move(fields), {{"standing_rule", true}});
    }
  }

  template <class Item>
  void offer_hits(const std::vector<memory::Hit<Item>>& hits) {
    for (const memory::Hit<Item>& hit : hits) {
      offer(hit);
    }
  }

  Selection take() {
    for (const auto& [time, line] : lines_) {
      selection_.lines += line;
    }
    return std::move(selection_);
  }

 private:
  template <class Item>
  void offer(const memory::Hit<Item>& hit) {
    if (is_in_history(hit.item) || says_nothing_new(hit.item)) {
      return;
    }
    std::string line = line_of(hit.item, item_bytes_, hit.passage);
    json::object fields = parse_stored_json(line).as_object();
    const std::int64_t tokens = agent::estimate_tokens(line);
    if (used_ + tokens > limit_ || !texts_.emplace(string_at(fields, "text")).second) {
      return;
    }
    // What an earlier message was given keeps its room. Otherwise each message on one subject would be given
    // a full budget of ever worse hits.
    used_ += tokens;
    if (!shown_items_.contains(hit.item.id)) {
      add(hit.item, std::move(line), std::move(fields), as_json(hit.why));
    }
  }

  [[nodiscard]] bool is_in_history(const auto& item) const {
    return std::ranges::all_of(item.provenance.sources, [this](const memory::Source& source) {
      return shown_messages_.contains(source.message_id);
    });
  }

  void add(const auto& item, std::string line, json::object fields, json::object why) {
    shown_items_.insert(item.id);
    lines_.emplace(order_of(item), std::move(line));
    std::ranges::move(ids_shown_by(item), std::back_inserter(selection_.item_ids));
    fields["why"] = std::move(why);
    selection_.report.push_back(std::move(fields));
  }

  [[nodiscard]] bool says_nothing_new(const auto& item) const { return shown_texts_.contains(item.content); }
  /// A rule that holds is there already, outside the budget.
  [[nodiscard]] bool says_nothing_new(const memory::Fact& fact) const {
    return shown_texts_.contains(fact.content) ||
           (fact.type == memory::FactType::rule && shown_items_.contains(fact.id));
  }
  static bool says_nothing_new(const memory::Person& /*person*/) { return false; }

  static Time order_of(const memory::Episode& episode) { return episode.occurred_at.value(); }
  static Time order_of(const auto& /*timeless*/) { return Time::min(); }

  std::set<std::string> shown_items_;
  std::set<std::string_view> shown_messages_;
  std::set<std::string_view> shown_texts_;
  std::set<std::string> texts_;
  std::size_t item_bytes_;
  std::int64_t budget_;
  std::int64_t limit_ = 0;
  std::int64_t used_ = 0;
  std::multimap<Time, std::string> lines_;
  Selection selection_;
};

}  // namespace

Selection select_memories(const std::vector<memory::Fact>& rules, const memory::SearchResults& found,
                          const journal::History& history, std::int64_t tokens) {
  if (rules.empty() && found.facts.empty() && found.people.empty() && found.episodes.empty()) {
    return {};
  }
  Selector selector(history, tokens);
  for (const memory::Fact& rule : rules) {
    selector.offer_rule(rule);
  }
  selector.fill_up_to(0.75);
  selector.offer_hits(found.facts);
  selector.offer_hits(found.people);
  selector.fill_up_to(1);
  selector.offer_hits(found.episodes);
  return selector.take();
}

}  // namespace engine::recall
