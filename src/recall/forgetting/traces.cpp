#include "recall/forgetting/traces.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "base/text.hpp"
#include "memory/search/english.hpp"
#include "memory/wording.hpp"
#include "recall/forgetting/distinctive_values.hpp"

namespace engine::recall {
namespace {

constexpr std::size_t run_words = 4;
constexpr std::size_t min_content_words = 2;
constexpr std::size_t min_content_words_without_point = 4;
constexpr std::size_t min_phrase_words = 3;
constexpr std::size_t max_phrase_words = 12;
constexpr auto forgetting_verbs = std::to_array<std::string_view>(
    {"forget",  "forgotten", "delete",  "erase",  "remove",  "wipe",   "purge",  "discard", "drop",
     "rid",     "vergiss",   "losche",  "oublie", "oubliez", "efface", "olvida", "borra",   "dimentica",
     "esqueca", "esquece",   "vergeet", "забудь", "忘记",    "忘掉",   "删除",   "忘れ"});
constexpr auto clause_ends = std::to_array<std::string_view>(
    {", ", "; ", " - ", "—", " – ", "，", "；", " but ", " that and ", " it and ", " this and "});

/// The low bits of a fingerprint. The numbers are stored.
enum class Kind {
  erased_item = 0,
  changed_item = 1,
  /// The first word of a value or a phrase, which saves looking for one at every word.
  start = 2,
  value = 3,
  /// A whole text or sentence that may be too short for a run.
  phrase = 4,
  /// Four words in a row, and the same if they hold a point.
  window = 5,
  window_with_point = 6,
  point = 7,
};
constexpr std::uint64_t kind_bits = 7;

using Words = std::span<const memory::PlacedWord>;

/// FNV-1a, which unlike std::hash is the same in every release.
std::uint64_t hash_of(std::string_view text, std::uint64_t hash = 0xcbf29ce484222325) {
  for (const char byte : text) {
    hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  }
  return hash;
}

std::int64_t fingerprint_of(Kind kind, std::uint64_t hash) {
  return static_cast<std::int64_t>((hash & ~kind_bits) | std::to_underlying(kind));
}

std::int64_t fingerprint_of(Kind kind, Words words) {
  std::uint64_t hash = hash_of("");
  for (const memory::PlacedWord& word : words) {
    std::string_view singular = word.text;
    singular.remove_suffix(singular.size() > 3 && singular.ends_with('s') ? 1 : 0);
    hash = hash_of(" ", hash_of(singular, hash));
  }
  return fingerprint_of(kind, hash);
}

/// The words of `text`, which may be JSON or not even UTF-8. The `n` of `\n` belongs to none.
std::vector<memory::PlacedWord> words_in(std::string_view given) {
  std::string text(given);
  if (!is_valid_utf8(text)) {
    std::ranges::replace_if(text, [](unsigned char byte) { return byte >= 0x80; }, ' ');
  }
  for (const std::string_view noise :
       std::array<std::string_view, 5>{"\\n", "\\r", "\\t", "\\u003c", erased_text}) {
    for (auto found = text.find(noise); found != std::string::npos; found = text.find(noise, found)) {
      text.replace(found, noise.size(), noise.size(), ' ');
    }
  }
  return memory::placed_words(text);
}

std::size_t count_content_words(Words words) {
  return static_cast<std::size_t>(std::ranges::count_if(words, [](const memory::PlacedWord& word) {
    return word.text != "user" && !memory::is_stop_word(word.text);
  }));
}

void add_sequence(Fingerprints& fingerprints, Kind kind, Words words) {
  if (!words.empty() && words.size() <= max_phrase_words) {
    fingerprints.insert({fingerprint_of(Kind::start, words.first(1)), fingerprint_of(kind, words)});
  }
}

std::vector<std::string_view> clauses_of(std::string_view text) {
  std::vector<std::string_view> clauses;
  for (const std::string_view sentence : memory::sentences_of(text)) {
    std::size_t begin = 0;
    for (std::size_t position = 0; position < sentence.size(); ++position) {
      const auto ends_here = [&](std::string_view end) { return sentence.substr(position).starts_with(end); };
      if (std::ranges::any_of(clause_ends, ends_here)) {
        clauses.push_back(sentence.substr(begin, position - begin));
        begin = position;
      }
    }
    clauses.push_back(sentence.substr(begin));
  }
  return clauses;
}

bool is_alone_on_its_line(std::string_view text, const journal::Cut& cut) {
  const std::string_view before = text.substr(0, cut.begin);
  const std::string_view after = text.substr(cut.end);
  return (before.empty() || before.ends_with('\n')) && trim(after.substr(0, after.find('\n'))).empty();
}

/// Looks for fingerprints in one text.
class Scan {
 public:
  Scan(const Fingerprints& known, const Fingerprints& ignored, std::string_view text)
      : known_(known), ignored_(ignored), words_(words_in(text)) {}

  /// Calls `visit` with each value or phrase, and its fingerprint.
  void visit_sequences(Kind kind, const std::function<void(Words, std::int64_t)>& visit) const {
    for (Words rest = words_; !rest.empty(); rest = rest.subspan(1)) {
      const std::size_t max_size =
          has(Kind::start, rest.first(1)) ? std::min(rest.size(), max_phrase_words) : 0;
      for (std::size_t size = 1; size <= max_size; ++size) {
        if (has(kind, rest.first(size))) {
          visit(rest.first(size), fingerprint_of(kind, rest.first(size)));
        }
      }
    }
  }

  void cut_sequences(Kind kind, std::vector<journal::Cut>& cuts) const {
    visit_sequences(kind, [&](Words words, std::int64_t /*fingerprint*/) { cuts.push_back(cut_of(words)); });
  }

  void cut_runs(bool needs_point, std::vector<journal::Cut>& cuts) const {
    for (std::size_t first = 0, next = 0; first + run_words <= words_.size(); first = ++next) {
      bool has_point = false;
      for (; next + run_words <= words_.size() && has(Kind::window, window_at(next)); ++next) {
        has_point = has_point || has(Kind::window_with_point, window_at(next));
      }
      if (next == first || (needs_point && !has_point)) {
        continue;
      }
      const Words run = Words(words_).subspan(first, next - first + run_words - 1);
      if (count_content_words(run) >= (has_point ? min_content_words : min_content_words_without_point)) {
        cuts.push_back(cut_of(run));
      }
    }
  }

  void collect_windows(Fingerprints& found) const {
    for (std::size_t first = 0; first + run_words <= words_.size(); ++first) {
      if (has(Kind::window, window_at(first))) {
        found.insert(fingerprint_of(Kind::window, window_at(first)));
      }
    }
  }

  [[nodiscard]] bool asks_to_forget() const { return !from_forgetting_verb().empty(); }

  [[nodiscard]] bool has_only(const Fingerprints& words) const {
    return std::ranges::all_of(words_, [&](const memory::PlacedWord& word) {
      return words.contains(fingerprint_of(Kind::start, Words(&word, 1)));
    });
  }

  void cut_points_to_forget(std::vector<journal::Cut>& cuts) const {
    for (const memory::PlacedWord& word : from_forgetting_verb()) {
      if (has(Kind::point, Words(&word, 1))) {
        cuts.push_back({word.begin, word.end});
      }
    }
  }

 private:
  static journal::Cut cut_of(Words words) { return {words.front().begin, words.back().end}; }
  [[nodiscard]] Words from_forgetting_verb() const {
    return {std::ranges::find_first_of(words_, forgetting_verbs, {}, &memory::PlacedWord::text),
            words_.end()};
  }
  [[nodiscard]] Words window_at(std::size_t first) const { return Words(words_).subspan(first, run_words); }
  [[nodiscard]] bool has(Kind kind, Words words) const {
    const std::int64_t fingerprint = fingerprint_of(kind, words);
    return known_.contains(fingerprint) && !ignored_.contains(fingerprint);
  }

  const Fingerprints& known_;
  const Fingerprints& ignored_;
  std::vector<memory::PlacedWord> words_;
};

const Fingerprints nothing;

}  // namespace

Traces::Traces(Fingerprints stored)
    : fingerprints_(std::move(stored)),
      has_text_(std::ranges::any_of(fingerprints_, [](std::int64_t fingerprint) {
        return (static_cast<std::uint64_t>(fingerprint) & kind_bits) >= std::to_underlying(Kind::start);
      })) {}

void Traces::add_runs(std::string_view text) {
  has_text_ = true;
  std::set<std::string> points;
  for (const std::string_view value : distinctive_values(text)) {
    points.merge(memory::content_words(value));
  }
  for (const std::string_view sentence : memory::sentences_of(text)) {
    std::vector<memory::PlacedWord> words = words_in(sentence);
    if (words.size() == min_phrase_words && count_content_words(words) >= min_content_words) {
      add_sequence(fingerprints_, Kind::phrase, words);
    }
    std::erase_if(words, [](const memory::PlacedWord& word) { return memory::is_stop_word(word.text); });
    if (!words.empty()) {
      points.insert(words.back().text);
      fingerprints_.insert(fingerprint_of(Kind::point, Words(words).last(1)));
    }
  }
  const std::vector<memory::PlacedWord> words = words_in(text);
  for (const memory::PlacedWord& word : words) {
    words_.insert(fingerprint_of(Kind::start, Words(&word, 1)));
  }
  if (words.size() >= min_phrase_words && count_content_words(words) == 1) {
    add_sequence(fingerprints_, Kind::phrase, words);
  }
  for (std::size_t first = 0; first + run_words <= words.size(); ++first) {
    const Words window = Words(words).subspan(first, run_words);
    fingerprints_.insert(fingerprint_of(Kind::window, window));
    if (std::ranges::any_of(window,
                            [&](const memory::PlacedWord& word) { return points.contains(word.text); })) {
      fingerprints_.insert(fingerprint_of(Kind::window_with_point, window));
    }
  }
}

void Traces::add_value(std::string_view value) {
  has_text_ = true;
  add_sequence(fingerprints_, Kind::value, words_in(value));
}

void Traces::add_item(std::string_view id, ItemFate fate) {
  fingerprints_.insert(
      fingerprint_of(fate == ItemFate::erased ? Kind::erased_item : Kind::changed_item, hash_of(id)));
}

std::vector<journal::Cut> Traces::find(std::string_view text, Search search,
                                       const Fingerprints& ignored) const {
  std::vector<journal::Cut> cuts;
  if (has_text_) {
    const Scan scan(fingerprints_, ignored, text);
    scan.cut_runs(/*needs_point=*/false, cuts);
    scan.cut_sequences(Kind::phrase, cuts);
    if (search != Search::runs) {
      std::vector<journal::Cut> values;
      scan.cut_sequences(Kind::value, values);
      std::ranges::copy_if(values, std::back_inserter(cuts), [&](const journal::Cut& cut) {
        return search == Search::runs_and_values || is_alone_on_its_line(text, cut);
      });
    }
  }
  return cuts;
}

std::vector<journal::Cut> Traces::find_in_request(std::string_view text) const {
  std::vector<journal::Cut> cuts;
  for (const std::string_view clause : clauses_of(text)) {
    const Scan scan(fingerprints_, nothing, clause);
    if (!scan.asks_to_forget() && !scan.has_only(words_)) {
      continue;
    }
    std::vector<journal::Cut> in_clause;
    scan.cut_runs(/*needs_point=*/true, in_clause);
    scan.cut_sequences(Kind::phrase, in_clause);
    scan.cut_sequences(Kind::value, in_clause);
    scan.cut_points_to_forget(in_clause);
    const auto offset = static_cast<std::size_t>(clause.data() - text.data());
    for (const journal::Cut& cut : in_clause) {
      cuts.push_back({offset + cut.begin, offset + cut.end});
    }
  }
  return cuts;
}

void Traces::collect(std::string_view text, Fingerprints& found) const {
  if (has_text_) {
    const Scan scan(fingerprints_, nothing, text);
    scan.collect_windows(found);
    for (const Kind kind : {Kind::phrase, Kind::value}) {
      scan.visit_sequences(kind,
                           [&](Words /*words*/, std::int64_t fingerprint) { found.insert(fingerprint); });
    }
  }
}

Traces::ItemFate Traces::fate_of(std::string_view item_id) const {
  const auto has = [&](Kind kind) { return fingerprints_.contains(fingerprint_of(kind, hash_of(item_id))); };
  if (has(Kind::erased_item)) {
    return ItemFate::erased;
  }
  return has(Kind::changed_item) ? ItemFate::changed : ItemFate::kept;
}

}  // namespace engine::recall
