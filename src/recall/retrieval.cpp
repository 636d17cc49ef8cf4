#include "recall/retrieval.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "base/text.hpp"
#include "brain/transaction.hpp"
#include "memory/item_json.hpp"
#include "memory/search/languages.hpp"
#include "recall/forgetting/steps.hpp"
#include "recall/message_kind.hpp"

namespace engine::recall {
namespace {

/// More than fit, unless they are very short.
constexpr std::size_t wanted_episodes = 50;
constexpr std::size_t wanted_facts = 10;
constexpr std::size_t wanted_people = 3;
/// The last reply only may be what a message is about, so it brings in less.
constexpr std::size_t episodes_for_follow_up = 8;
constexpr std::size_t facts_for_follow_up = 4;
constexpr std::size_t max_reply_bytes = 600;

/// Memory matters to a message if its best hit is this relevant.
constexpr double min_best_relevance = 0.5;
constexpr double min_relevance = 0.05;
constexpr double min_coverage = 0.05;
/// Keywords alone cannot tell that memory does not matter, so a weak match still brings in this many
/// episodes.
constexpr std::size_t episodes_for_weak_keywords = 12;

void for_each_store(memory::SearchResults& found, const auto& visit) {
  visit(found.episodes);
  visit(found.facts);
  visit(found.people);
}

void keep_relevant(memory::SearchResults& found) {
  // The user is in the graph only as the other side of relationships.
  std::erase_if(found.people, [](const auto& hit) { return hit.item.name == "user"; });
  bool matters = false;
  for_each_store(found, [&](const auto& hits) {
    matters = matters || std::ranges::any_of(
                             hits, [](const auto& hit) { return hit.why.relevance >= min_best_relevance; });
  });
  const auto is_irrelevant = [matters](const auto& hit) {
    const memory::Reasons& why = hit.why;
    const bool has_keywords = why.coverage >= min_coverage;
    if (!why.similarity) {
      return !has_keywords && !(matters && why.date);
    }
    return !matters || (why.relevance < min_relevance && !has_keywords && !why.date);
  };
  for_each_store(found, [&](auto& hits) { std::erase_if(hits, is_irrelevant); });
  if (!matters && found.episodes.size() > episodes_for_weak_keywords) {
    found.episodes.resize(episodes_for_weak_keywords);
  }
}

bool is_stale(const memory::Hit<memory::Episode>& hit) {
  return hit.item.replaced_at && !hit.why.date;
}

/// An episode that holds a replaced value is swapped for the current fact, which may share no word with the
/// query.
void follow_corrections(memory::SearchResults& found, brain::Database& reader) {
  const brain::Transaction snapshot(reader);
  for (const memory::Hit<memory::Episode>& hit : found.episodes) {
    if (!is_stale(hit)) {
      continue;
    }
    const memory::Provenance& provenance = hit.item.provenance;
    for (const memory::Fact& old :
         memory::read_facts_from(reader, provenance.sources.front().message_id, provenance.scope)) {
      std::optional<memory::Fact> latest = old;
      while (latest && latest->replaced_by) {
        latest = memory::find_fact(reader, *latest->replaced_by);
      }
      if (latest && !latest->valid_until) {
        found.facts.push_back({.item = *latest, .why = hit.why});
      }
    }
  }
  std::erase_if(found.episodes, is_stale);
}

/// The start and the end of the last thing that the assistant said.
std::string last_reply(const journal::History& history) {
  for (const journal::HistoryEntry& entry : std::views::reverse(history.entries)) {
    std::string text = entry.message->role == Role::assistant ? text_of(*entry.message) : "";
    if (text.size() > max_reply_bytes) {
      return fmt::format("{}\n{}", head_of(text, max_reply_bytes / 2), tail_of(text, max_reply_bytes / 2));
    }
    if (!text.empty()) {
      return text;
    }
  }
  return "";
}

/// Takes a hit from each list in turn. One that is in both is there twice.
template <class Hit>
void interleave(std::vector<Hit>& hits, std::vector<Hit> others) {
  for (std::size_t index = 0; index < others.size(); ++index) {
    const auto place = static_cast<std::ptrdiff_t>(std::min(index * 2 + 1, hits.size()));
    hits.insert(hits.begin() + place, std::move(others[index]));
  }
}

Async<> search_into(memory::SearchResults& found, memory::Memory& memory, memory::MemoryQuery query,
                    std::stop_token stop) {
  found = co_await memory.search(std::move(query), std::move(stop));
  keep_relevant(found);
}

}  // namespace

Async<memory::SearchResults> retrieve(agent::Turn& turn, memory::Memory& memory, std::string message) {
  memory::SearchResults found;
  if (is_small_talk(message)) {
    co_return found;
  }
  const journal::History& history = turn.log->history();
  const bool shows_whole_task = history.view.first_kept == 0;
  memory::MemoryQuery query{.text = message,
                            .episodes = wanted_episodes,
                            .facts = wanted_facts,
                            .people = wanted_people,
                            .except_task_id = shows_whole_task ? turn.task_id() : "",
                            .scope = turn.memory.scope};
  std::vector<Async<>> searches;
  if (memory::has_content_words(head_of(message, 1000))) {
    searches.push_back(search_into(found, memory, query, turn.stop.token()));
  }
  memory::SearchResults by_reply;
  if (const std::string reply = may_follow_up(message) ? last_reply(history) : ""; !is_small_talk(reply)) {
    query.text = fmt::format("{}\n{}", message, reply);
    query.episodes = episodes_for_follow_up;
    query.facts = facts_for_follow_up;
    searches.push_back(search_into(by_reply, memory, query, turn.stop.token()));
  }
  if (searches.empty()) {
    co_return found;
  }
  const Time started = turn.now();
  const std::int64_t erasures = turn.journal.erasures;
  co_await run_together(std::move(searches));
  turn.sink.record({turn.span.child(), span::Recall(), std::chrono::floor<Duration>(turn.now() - started)});

  interleave(found.episodes, std::move(by_reply.episodes));
  interleave(found.facts, std::move(by_reply.facts));
  interleave(found.people, std::move(by_reply.people));
  found.degraded = found.degraded ? found.degraded : by_reply.degraded;
  if (std::ranges::any_of(found.episodes, is_stale)) {
    co_await turn.journal.brain.read([&](brain::Database& reader) { follow_corrections(found, reader); });
  }
  co_await drop_outdated_hits(found, memory, turn.journal, erasures);
  co_return found;
}

Async<> drop_outdated_hits(memory::SearchResults& found, memory::Memory& memory, journal::Journal& journal,
                           std::int64_t erasures) {
  co_await wait_for_erasure(memory, journal);
  if (erasures == journal.erasures) {
    co_return;
  }
  const auto differs = [](const auto& stored, const auto& hit) {
    return !stored || stored->content != hit.item.content;
  };
  std::erase_if(found.episodes,
                [&](const auto& hit) { return differs(memory.episodes().find(hit.item.id), hit); });
  std::erase_if(found.facts,
                [&](const auto& hit) { return differs(memory.knowledge().find(hit.item.id), hit); });
  std::erase_if(found.people, [&](const auto& hit) {
    const auto stored = memory.people().find(hit.item.id);
    return !stored || to_json(*stored) != to_json(hit.item);
  });
}

}  // namespace engine::recall
