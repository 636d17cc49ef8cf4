#include "memory/search/hits.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/text.hpp"
#include "memory/knowledge.hpp"
#include "memory/search/matching_passage.hpp"
#include "memory/search/words.hpp"

namespace engine::memory {
namespace {

/// The share that a message takes of the matches of the two before it, and of the two after it. A reply often
/// only makes sense with what came before.
constexpr std::array<double, 2> shares_of_earlier{0.5, 0.5};
constexpr std::array<double, 2> shares_of_later{0.5, 0.25};
/// A longer message says more, but only between these sizes.
constexpr double short_message_bytes = 40;
constexpr double long_message_bytes = 200;
constexpr std::array<std::string_view, 3> question_marks{"?", "？", "؟"};

std::vector<Candidate> take_values(std::map<ItemKey, Candidate> by_key) {
  std::vector<Candidate> candidates;
  candidates.reserve(by_key.size());
  for (auto& [key, candidate] : by_key) {
    candidates.push_back(std::move(candidate));
  }
  return candidates;
}

/// The best matches and the messages around them.
class Conversations {
 public:
  Conversations(brain::Database& database, const MemoryQuery& query, const QueryHints& hints)
      : database_(database), query_(query), hints_(hints) {}

  /// Returns false if the episode is hidden, or the query excludes its task.
  bool add_match(ItemKey key) {
    brain::Rows row = database_.query(
        "SELECT task_id, speaker, is_summary FROM memory_episodes JOIN memory_live ON key = item "
        "WHERE item = ? AND scope IN ('', ?)",
        {key, query_.scope});
    if (!row.next() || (!query_.except_task_id.empty() && row.view(0) == query_.except_task_id)) {
      return false;
    }
    const std::string_view task_id = query_.mode == SearchMode::vector ? "" : row.view(0);
    add_message(key, task_id, row.view(1));
    if (!task_id.empty() && row.integer(2) == 0) {
      std::vector<ItemKey> run = add_neighbours(key, task_id, "item < ? ORDER BY item DESC");
      std::ranges::reverse(run);
      run.push_back(key);
      std::ranges::copy(add_neighbours(key, task_id, "item > ? ORDER BY item"), std::back_inserter(run));
      link(run);
    }
    return true;
  }

  std::vector<Candidate> take_candidates() { return take_values(std::move(messages_)); }

  /// Adds the signals that need the message's text.
  void describe(Candidate& message) {
    const std::string& text = end_of(message.key);
    const double bytes =
        std::clamp(static_cast<double>(text.size()), short_message_bytes, long_message_bytes);
    const auto ends_text = [&](std::string_view mark) { return trim(text).ends_with(mark); };
    message.signals[RankSignal::length] = std::log(bytes / short_message_bytes);
    message.signals[RankSignal::question] = std::ranges::any_of(question_marks, ends_text) ? 1 : 0;
    if (const auto previous = previous_.find(message.key); previous != previous_.end()) {
      const auto is_asked = [&](std::string_view mark) { return end_of(previous->second).contains(mark); };
      message.question =
          std::ranges::any_of(question_marks, is_asked) ? std::optional(previous->second) : std::nullopt;
    }
  }

 private:
  void add_message(ItemKey key, std::string_view task_id, std::string_view speaker) {
    if (!messages_.contains(key)) {
      messages_[key] = {.key = key,
                        .contributors = {{key}},
                        .task_id = std::string(task_id),
                        .signals = signals_of(speaker)};
    }
  }

  /// "User" and "assistant" are everyday words, so they say less than a name does.
  const Signals& signals_of(std::string_view speaker) {
    const auto [entry, is_new] = speakers_.try_emplace(std::string(speaker));
    for (const Word& word : is_new ? words_of(speaker) : std::vector<Word>()) {
      const bool is_role = word.text == "user" || word.text == "assistant";
      if (hints_.speakers.contains(word.text) || (word.text == "user" && hints_.is_in_first_person)) {
        entry->second[is_role ? RankSignal::implied_speaker : RankSignal::speaker] = 1;
      }
    }
    return entry->second;
  }

  /// Returns their keys, the nearest first.
  std::vector<ItemKey> add_neighbours(ItemKey key, std::string_view task_id, std::string_view direction) {
    brain::Rows rows = database_.query(
        std::string("SELECT item, speaker FROM memory_episodes CROSS JOIN memory_live ON key = item "
                    "WHERE task_id = ? AND is_summary = 0 AND scope IN ('', ?) AND ")
            .append(direction),
        {task_id, query_.scope, key});
    std::vector<ItemKey> keys;
    while (keys.size() < shares_of_earlier.size() && rows.next()) {
      keys.push_back(rows.integer(0));
      add_message(keys.back(), task_id, rows.view(1));
    }
    return keys;
  }

  /// `run` holds messages that follow one another.
  void link(const std::vector<ItemKey>& run) {
    for (std::size_t later = 1; later < run.size(); ++later) {
      previous_[run[later]] = run[later - 1];
      for (std::size_t gap = 0; gap < std::min(later, shares_of_earlier.size()); ++gap) {
        const ItemKey earlier = run[later - gap - 1];
        std::vector<Contributor>& known = messages_.at(run[later]).contributors;
        if (std::ranges::count(known, earlier, &Contributor::key) == 0) {
          known.push_back({earlier, shares_of_earlier.at(gap)});
          messages_.at(earlier).contributors.push_back({run[later], shares_of_later.at(gap)});
        }
      }
    }
  }

  /// The last few sentences of a message.
  const std::string& end_of(ItemKey key) {
    const auto [entry, is_new] = ends_.try_emplace(key);
    if (is_new) {
      brain::Rows row = database_.query("SELECT substr(text, -300) FROM memory_items WHERE key = ?", {key});
      entry->second = row.next() ? row.text(0) : "";
    }
    return entry->second;
  }

  brain::Database& database_;
  const MemoryQuery& query_;
  const QueryHints& hints_;
  std::map<ItemKey, Candidate> messages_;
  std::map<ItemKey, ItemKey> previous_;
  std::map<ItemKey, std::string> ends_;
  std::map<std::string, Signals> speakers_;
};

template <class Item>
std::vector<Hit<Item>> best_hits(brain::Database& database, Ranker& ranker, const MemoryQuery& query,
                                 std::vector<Candidate> shortlist, std::size_t count,
                                 std::optional<Item> (*read)(brain::Database&, ItemKey)) {
  std::vector<Hit<Item>> hits;
  for (const Candidate& candidate : ranker.rank(std::move(shortlist))) {
    auto item = hits.size() < count ? read(database, candidate.key) : std::nullopt;
    if (!item || !is_seen_from(query.scope, item->provenance.scope)) {
      continue;
    }
    Hit<Item> hit{.item = std::move(*item), .score = candidate.score, .why = candidate.why};
    if constexpr (!std::is_same_v<Item, Person>) {
      hit.passage = matching_passage(hit.item.content, candidate, ranker.evidence());
    }
    if (query.explain) {
      hit.signals = candidate.signals.to_json();
    }
    hits.push_back(std::move(hit));
  }
  return hits;
}

bool held_at(const Fact& fact, Time time) {
  return fact.valid_from <= time && time < fact.valid_until.value_or(Time::max());
}

}  // namespace

std::vector<Hit<Episode>> episode_hits(brain::Database& database, Ranker& ranker, const MemoryQuery& query,
                                       const QueryHints& hints) {
  Conversations conversations(database, query, hints);
  ranker.offer_matches(query.episodes, [&](ItemKey key) { return conversations.add_match(key); });
  std::vector<Candidate> shortlist = ranker.shortlist(conversations.take_candidates());
  for (Candidate& message : shortlist) {
    conversations.describe(message);
    if (const double date = score_in(ranker.evidence().dates(), message.key); date > 0) {
      message.signals[date == 1 ? RankSignal::date : RankSignal::week_after] = 1;
      message.signals[RankSignal::asked_for_date] = date == 1 && hints.asks_for_date ? 1 : 0;
    }
  }
  return best_hits(database, ranker, query, std::move(shortlist), query.episodes, read_episode);
}

std::vector<Hit<Fact>> fact_hits(brain::Database& database, Ranker& ranker, const MemoryQuery& query,
                                 const QueryHints& hints, const std::vector<Period>& periods, Time now) {
  std::vector<Candidate> facts;
  ranker.offer_matches(query.facts, [&](ItemKey key) {
    const auto fact = read_fact(database, key);
    if (!fact) {
      return false;
    }
    const bool held_then = std::ranges::any_of(periods, [&](const Period& period) {
      const Time end = period.last + std::chrono::days(1) - std::chrono::microseconds(1);
      return period.first <= now && held_at(*fact, std::min(end, now));
    });
    const bool has_ended = fact->valid_until.value_or(Time::max()) <= now;
    if (query.as_of ? !held_at(*fact, *query.as_of) : has_ended && !held_then) {
      return false;
    }
    Signals& signals = facts.emplace_back(Candidate{.key = key, .contributors = {{key}}}).signals;
    signals[RankSignal::date] = held_then ? 1 : 0;
    signals[RankSignal::implied_speaker] =
        hints.is_in_first_person && comparable_name(fact->subject) == "user" ? 1 : 0;
    signals[RankSignal::confidence] = confidence_at(*fact, now);
    return true;
  });
  return best_hits(database, ranker, query, ranker.shortlist(std::move(facts)), query.facts, read_fact);
}

std::vector<Hit<Person>> person_hits(brain::Database& database, Ranker& ranker, const MemoryQuery& query) {
  std::map<ItemKey, Candidate> found;
  ranker.offer_matches(query.people, [&](ItemKey key) {
    const auto people = people_in(database, key);
    // "Sister" says more of the sister than of whose sister she is.
    double share = 1;
    for (const ItemKey person : people) {
      found[person].key = person;
      found[person].contributors.push_back({key, std::exchange(share, 0.5)});
    }
    return !people.empty();
  });
  return best_hits(database, ranker, query, ranker.shortlist(take_values(std::move(found))), query.people,
                   read_person);
}

}  // namespace engine::memory
