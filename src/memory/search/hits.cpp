#include "memory/search/hits.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "memory/knowledge.hpp"

namespace engine::memory {
namespace {

/// The share of a match's score that goes to the two messages after it, and to the two before it. A reply
/// often only makes sense with what came before.
constexpr std::array<double, 2> shares_forward{0.5, 0.5};
constexpr std::array<double, 2> shares_back{0.5, 0.25};
constexpr double task_share = 0.5;
constexpr double speaker_boost = 1.5;
constexpr double date_boost = 2;

/// Ties go to the newer item.
bool is_worse(const Scored& left, const Scored& right) {
  return std::tie(left.score, left.key) < std::tie(right.score, right.key);
}

/// Offers keys to `take`, best first, until it has taken `count`.
void take_best(Scores scores, std::size_t count, const std::function<bool(const Scored&)>& take) {
  std::ranges::make_heap(scores, is_worse);
  for (; count > 0 && !scores.empty(); scores.pop_back()) {
    std::ranges::pop_heap(scores, is_worse);
    count -= take(scores.back()) ? 1 : 0;
  }
}

struct Message {
  std::string task_id;
  std::string speaker;
  std::vector<Contributor> contributors;
};

/// The best matches and the messages around them.
class Conversations {
 public:
  Conversations(brain::Database& database, const MemoryQuery& query) : database_(database), query_(query) {}

  /// Returns false if the episode is hidden, or the query excludes its task.
  bool add_match(ItemKey key) {
    brain::Rows row = database_.query(
        "SELECT task_id, speaker, is_summary FROM memory_episodes JOIN memory_live ON key = item WHERE item "
        "= ?",
        {key});
    if (!row.next() || (!query_.except_task_id.empty() && row.view(0) == query_.except_task_id)) {
      return false;
    }
    const std::string_view task_id = query_.mode == SearchMode::vector ? "" : row.view(0);
    message(key, task_id, row.view(1));
    if (!task_id.empty() && row.integer(2) == 0) {
      add_neighbours(key, task_id, shares_forward,
                     "SELECT item, speaker FROM memory_episodes CROSS JOIN memory_live ON key = item "
                     "WHERE task_id = ? AND is_summary = 0 AND item > ? ORDER BY item");
      add_neighbours(key, task_id, shares_back,
                     "SELECT item, speaker FROM memory_episodes CROSS JOIN memory_live ON key = item "
                     "WHERE task_id = ? AND is_summary = 0 AND item < ? ORDER BY item DESC");
    }
    return true;
  }

  [[nodiscard]] const std::map<ItemKey, Message>& messages() const { return messages_; }

 private:
  Message& message(ItemKey key, std::string_view task_id, std::string_view speaker) {
    const auto [entry, is_new] = messages_.try_emplace(key);
    if (is_new) {
      entry->second = {std::string(task_id), std::string(speaker), {{key}}};
    }
    return entry->second;
  }

  void add_neighbours(ItemKey key, std::string_view task_id, const std::array<double, 2>& shares,
                      std::string_view sql) {
    brain::Rows rows = database_.query(sql, {task_id, key});
    for (std::size_t distance = 0; distance < shares.size() && rows.next(); ++distance) {
      message(rows.integer(0), task_id, rows.view(1)).contributors.push_back({key, shares[distance]});
    }
  }

  brain::Database& database_;
  const MemoryQuery& query_;
  std::map<ItemKey, Message> messages_;
};

bool is_named(std::string_view speaker, const std::set<std::string>& names) {
  return !names.empty() &&
         std::ranges::any_of(words_of(speaker), [&](const Word& word) { return names.contains(word.text); });
}

template <class Item>
std::vector<Hit<Item>> best_hits(brain::Database& database, const std::map<ItemKey, Rating>& ratings,
                                 std::size_t count, std::optional<Item> (*read)(brain::Database&, ItemKey)) {
  Scores scores;
  for (const auto& [key, rating] : ratings) {
    scores.push_back({key, rating.score});
  }
  std::vector<Hit<Item>> hits;
  take_best(std::move(scores), count, [&](const Scored& next) {
    auto item = read(database, next.key);
    if (item) {
      hits.push_back({std::move(*item), next.score, ratings.at(next.key).why});
    }
    return item.has_value();
  });
  return hits;
}

/// How many matches are looked at closely to choose `wanted` hits.
std::size_t shortlist_for(std::size_t wanted) {
  return std::max(wanted * 2, std::min<std::size_t>(wanted * 10, 100));
}

bool held_at(const Fact& fact, Time time) {
  return fact.valid_from <= time && time < fact.valid_until.value_or(Time::max());
}

}  // namespace

std::vector<Hit<Episode>> episode_hits(brain::Database& database, const Evidence& evidence,
                                       const MemoryQuery& query, const std::set<std::string>& speakers) {
  Conversations conversations(database, query);
  take_best(evidence.candidates(), shortlist_for(query.episodes),
            [&](const Scored& match) { return conversations.add_match(match.key); });

  std::map<ItemKey, Rating> ratings;
  std::map<std::string_view, double> best_in_task;
  for (const auto& [key, message] : conversations.messages()) {
    ratings[key] = evidence.rate(message.contributors);
    best_in_task[message.task_id] = std::max(best_in_task[message.task_id], ratings[key].score);
  }
  for (const auto& [key, message] : conversations.messages()) {
    auto& [score, why] = ratings[key];
    score += task_share * (message.task_id.empty() ? score : best_in_task[message.task_id]);
    why.date = evidence.is_dated(key);
    why.speaker = is_named(message.speaker, speakers);
    score = evidence.dated(key, score) * (why.speaker ? speaker_boost : 1);
  }
  std::erase_if(ratings, [](const auto& entry) { return entry.second.score == 0; });
  return best_hits(database, ratings, query.episodes, read_episode);
}

std::vector<Hit<Fact>> fact_hits(brain::Database& database, const Evidence& evidence,
                                 const MemoryQuery& query, const std::vector<Period>& periods, Time now) {
  std::map<ItemKey, Rating> ratings;
  take_best(evidence.candidates(), shortlist_for(query.facts), [&](const Scored& match) {
    const auto fact = read_fact(database, match.key);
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
    Rating& rating = ratings[match.key] = evidence.rate(std::array{Contributor{match.key}});
    rating.why.date = held_then;
    rating.score *= (1 + confidence_at(*fact, now)) * (held_then ? date_boost : 1);
    return true;
  });
  return best_hits(database, ratings, query.facts, read_fact);
}

std::vector<Hit<Person>> person_hits(brain::Database& database, const Evidence& evidence,
                                     const MemoryQuery& query) {
  std::map<ItemKey, std::vector<Contributor>> contributors;
  take_best(evidence.candidates(), shortlist_for(query.people), [&](const Scored& match) {
    const auto people = people_in(database, match.key);
    // "Sister" says more of the sister than of whose sister she is.
    double share = 1;
    for (const ItemKey person : people) {
      contributors[person].push_back({match.key, std::exchange(share, 0.5)});
    }
    return !people.empty();
  });
  std::map<ItemKey, Rating> ratings;
  for (const auto& [person, items] : contributors) {
    ratings[person] = evidence.rate(items);
  }
  return best_hits(database, ratings, query.people, read_person);
}

}  // namespace engine::memory
