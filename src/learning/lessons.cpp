#include "learning/lessons.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include <fmt/format.h>

#include "base/text.hpp"
#include "journal/erasure.hpp"
#include "memory/own_words.hpp"
#include "memory/profile.hpp"
#include "memory/rules.hpp"
#include "memory/side_effects.hpp"
#include "memory/wording.hpp"

namespace engine::learning {
namespace {

constexpr std::array lists{"facts", "people", "rules", "soul", "heuristics", "ended", "leave_profile"};
constexpr std::size_t max_proposals_per_list = 50;
constexpr std::size_t max_content_bytes = 2000;
constexpr double min_support = 0.5;
constexpr double min_support_to_end = 0.75;
constexpr double heuristic_confidence = 0.6;

/// Whether a name or a value is in the text, even one made of stop words, such as "Will".
bool mentions(std::string_view text, std::string_view words) {
  return memory::support_for(words, text) == 1 || memory::sentences_quoted(text, words);
}

class ProposalChecker {
 public:
  ProposalChecker(const TrajectoryPart& part, memory::Memory& memory, brain::Database& database,
                  EventSink& sink, Tally& tally)
      : part_(part), memory_(memory), database_(database), sink_(sink), tally_(tally) {}

  void add_summary(std::string_view summary) {
    memory::Episode episode{.content = std::string(head_of(summary, max_content_bytes)),
                            .occurred_at = part_.steps.back().at,
                            .task_id = part_.task_id,
                            .source = "learning",
                            .is_summary = true,
                            .provenance = {.scope = part_.scope}};
    for (const Step& step : part_.steps) {
      episode.provenance.origins.push_back(step.source_id);
    }
    ++(memory_.episodes().add(std::move(episode)) ? tally_.episodes : tally_.rejected);
  }

  /// Each of these is false if the proposal is rejected.
  bool add_fact(const json::object& proposal) {
    const auto evidence = evidence_for(proposal);
    if (!evidence) {
      return false;
    }
    memory::Fact fact = fact_from(proposal, *evidence);
    fact.attribute = string_at(proposal, "attribute");
    const std::string_view value = string_at(proposal, "value");
    // A question about a known fact shares its other words, so only the value shows that the user said it.
    const bool is_supported = value.empty()
                                  ? memory::support_for(fact.content, evidence->sentences) > min_support
                                  : mentions(evidence->step->text, value);
    fact.value = fact.attribute.empty() ? "" : value;
    if (!is_supported || memory_.knowledge().would_replace_rule(fact)) {
      return false;
    }
    const auto stored = store(std::move(fact), tally_.facts);
    if (stored && (flag_at(proposal, "profile") || memory_.profile().awaits(*stored))) {
      for_profile_.push_back(
          {stored->id, evidence->step, std::string(string_at(proposal, "quotation")), std::string(value)});
    }
    return stored.has_value();
  }

  /// An entry leaves only to make room for another.
  bool leave_profile(const json::object& proposal) {
    to_leave_.emplace_back(string_at(proposal, "id"));
    return true;
  }

  /// Call it last, when the part's facts have ended those that they replace. The profile takes only the
  /// user's own words, since every later conversation is shown them.
  void update_profile() {
    memory::Profile profile = memory_.profile();
    for (const auto& [fact_id, step, quotation, value] : for_profile_) {
      const auto fact = memory_.knowledge().find(fact_id);
      const auto words = memory::own_clauses(step->text, quotation);
      const bool is_stated = words && (value.empty() || mentions(*words, value));
      if (!fact || !is_stated || words->size() > memory::max_profile_entry_bytes) {
        ++tally_.rejected;
        continue;
      }
      const memory::Source said_in{part_.task_id, step->source_id};
      auto added = profile.add(*fact, *words, "learning", said_in);
      for (; !added && !to_leave_.empty(); to_leave_.pop_back()) {
        if (profile.drop(to_leave_.back(), {.sources = {said_in}, .scope = part_.scope})) {
          added = profile.add(*fact, *words, "learning", said_in);
        }
      }
      tally_.profile += added.value_or(false) ? 1 : 0;
      tally_.rejected += added ? 0 : 1;
    }
  }

  bool add_heuristic(const json::object& proposal) {
    const auto evidence = evidence_for(proposal, /*failures_count=*/true);
    if (!evidence) {
      return false;
    }
    memory::Fact fact = fact_from(proposal, *evidence);
    fact.type = memory::FactType::heuristic;
    fact.confidence = heuristic_confidence;
    return store(std::move(fact), tally_.heuristics).has_value();
  }

  bool add_rule(const json::object& proposal) {
    const auto evidence = instruction_for(proposal);
    if (!evidence) {
      return false;
    }
    memory::Fact rule = memory::rule_of(evidence->sentences, "learning", provenance_of(*evidence));
    rule.valid_from = rule.confirmed_at = evidence->step->at;
    return store(std::move(rule), tally_.rules).has_value();
  }

  bool change_soul(const json::object& proposal) {
    const auto evidence = instruction_for(proposal);
    if (!evidence) {
      return false;
    }
    const auto changed = memory_.soul().apply(
        {.text = evidence->sentences, .source = "learning", .provenance = provenance_of(*evidence)});
    if (changed) {
      ++(*changed ? tally_.soul_changes : tally_.merged);
    }
    return changed.has_value();
  }

  bool add_person(const json::object& proposal) {
    const auto evidence = evidence_for(proposal);
    const std::string name(string_at(proposal, "name"));
    if (!evidence || !mentions(evidence->step->text, name)) {
      return false;
    }
    std::vector<std::string> aliases;
    for (const json::value& alias : array_at(proposal, "aliases")) {
      if (alias.is_string() && mentions(evidence->step->text, alias.as_string())) {
        aliases.emplace_back(alias.as_string());
      }
    }
    if (!memory_.people().add(name, std::move(aliases), provenance_of(*evidence))) {
      return false;
    }
    ++tally_.people;
    const std::string relation(string_at(proposal, "relation"));
    const std::string other(string_at(proposal, "of").empty() ? "user" : string_at(proposal, "of"));
    return relation.empty() || ((other == "user" || mentions(evidence->step->text, other)) &&
                                memory_.people().relate({.person = name,
                                                         .relation = relation,
                                                         .other = other,
                                                         .provenance = provenance_of(*evidence)}));
  }

  /// The user's sentence must be about that very fact, and later than it.
  bool end_fact(const json::object& proposal) {
    const auto evidence = evidence_for(proposal);
    const auto fact = memory_.knowledge().find(string_at(proposal, "id"));
    if (!evidence || !fact || fact->provenance.scope != part_.scope || fact->valid_until ||
        fact->confirmed_at >= evidence->step->at ||
        memory_.forgetting().is_withdrawn(evidence->step->source_id)) {
      return false;
    }
    if (fact->type == memory::FactType::rule &&
        !memory::own_sentences(evidence->step->text, string_at(proposal, "quotation"))) {
      return false;
    }
    const double required_support = fact->type == memory::FactType::rule ? min_support : min_support_to_end;
    const bool has_value = !fact->value.empty() && fact->value != fact->content;
    if (has_value ? !mentions(evidence->sentences, fact->value)
                  : memory::support_for(fact->content, evidence->sentences) < required_support) {
      return false;
    }
    memory_.knowledge().close(fact->id, evidence->step->at);
    memory::note_ending(database_, fact->id, evidence->step->source_id);
    sink_.report({.kind = "fact_ended", .task_id = part_.task_id, .fields = {{"id", fact->id}}});
    ++tally_.closed;
    return true;
  }

 private:
  struct Evidence {
    const Step* step;
    std::string sentences;
  };

  struct ProfileProposal {
    std::string fact_id;
    const Step* step;
    std::string quotation;
    std::string value;
  };

  [[nodiscard]] std::optional<Evidence> evidence_for(const json::object& proposal,
                                                     bool failures_count = false) const {
    for (const Step& step : std::views::reverse(part_.steps)) {
      if (step.is_from_user() || (failures_count && step.kind == Step::Kind::failure)) {
        if (auto sentences = memory::sentences_quoted(step.text, string_at(proposal, "quotation"))) {
          return Evidence{&step, std::move(*sentences)};
        }
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Evidence> instruction_for(const json::object& proposal) const {
    const auto evidence = evidence_for(proposal);
    auto sentences = evidence ? memory::instruction_in(evidence->step->text, string_at(proposal, "quotation"),
                                                       string_at(proposal, "content"))
                              : std::nullopt;
    return sentences ? std::optional(Evidence{evidence->step, std::move(*sentences)}) : std::nullopt;
  }

  [[nodiscard]] memory::Provenance provenance_of(const Evidence& evidence) const {
    const std::string_view quotation =
        evidence.step->is_from_user() ? head_of(evidence.sentences, max_content_bytes) : "";
    return {.sources = {{part_.task_id, evidence.step->source_id, std::string(quotation)}},
            .scope = part_.scope};
  }

  [[nodiscard]] memory::Fact fact_from(const json::object& proposal, const Evidence& evidence) const {
    return {.subject = std::string(string_at(proposal, "subject")),
            .content = std::string(string_at(proposal, "content")),
            .source = "learning",
            .confirmed_at = evidence.step->at,
            .valid_from = evidence.step->at,
            .provenance = provenance_of(evidence)};
  }

  std::optional<memory::Fact> store(memory::Fact fact, int& count) {
    if (fact.content.size() > max_content_bytes) {
      return std::nullopt;
    }
    const auto stored = memory_.knowledge().store(std::move(fact));
    if (!stored) {
      return std::nullopt;
    }
    ++(stored->merged ? tally_.merged : count);
    tally_.closed += static_cast<int>(stored->replaced.size());
    return stored->fact;
  }

  const TrajectoryPart& part_;
  memory::Memory& memory_;
  brain::Database& database_;
  EventSink& sink_;
  Tally& tally_;
  std::vector<ProfileProposal> for_profile_;
  std::vector<std::string> to_leave_;
};

/// Moves the confidence of what was learned from the message, and of the recalled facts that it states. Only
/// facts of the task's own scope are moved.
void apply_signal(const Feedback& feedback, const TrajectoryPart& part, memory::Memory& memory,
                  brain::Database& database) {
  std::set<std::string> ids = part.stated_facts.at(feedback.message_id);
  for (const memory::Fact& fact : memory::read_facts_from(database, feedback.message_id, part.scope)) {
    ids.insert(fact.id);
  }
  for (const std::string& id : ids) {
    if (feedback.signal == "reinforcement") {
      memory.knowledge().reinforce(id);
    } else if (feedback.signal == "correction") {
      memory.knowledge().weaken(id);
    }
  }
}

}  // namespace

Result<json::object> parse_lessons(std::string_view reply) {
  const auto malformed = [](std::string_view problem) {
    return fail(ErrorCode::llm_provider_error, fmt::format("The model's reply {}", problem),
                {{"reason", "malformed"}});
  };
  // Models like to put a code fence or a remark around it.
  reply.remove_prefix(std::min(reply.find('{'), reply.size()));
  const auto parsed = parse_json(reply.substr(0, reply.rfind('}') + 1));
  if (!parsed) {
    return malformed("is not a JSON object");
  }
  for (const char* name : lists) {
    if (const json::value* list = parsed->as_object().if_contains(name);
        list != nullptr && !list->is_null() && !list->is_array()) {
      return malformed(fmt::format("has `{}` that is not a list", name));
    }
  }
  return parsed->as_object();
}

void find_stated_facts(brain::Database& database, TrajectoryPart& part) {
  for (const Feedback& feedback : part.feedback) {
    std::set<std::string>& ids = part.stated_facts[feedback.message_id];
    const auto said = memory::read_episode_of(database, feedback.message_id);
    if (!said || said->speaker == "user") {
      continue;
    }
    for (const std::string& id : journal::items_recalled_with(database, feedback.message_id)) {
      const auto fact = memory::find_fact(database, id);
      if (fact && fact->provenance.scope == part.scope &&
          (fact->value.empty() ? memory::support_for(fact->content, said->content) >= min_support
                               : mentions(said->content, fact->value))) {
        ids.insert(id);
      }
    }
  }
}

void apply_lessons(const json::object& lessons, const TrajectoryPart& part, memory::Memory& memory,
                   brain::Database& database, EventSink& sink, Tally& tally) {
  ProposalChecker checker(part, memory, database, sink, tally);
  constexpr std::array checks{&ProposalChecker::add_fact,      &ProposalChecker::add_person,
                              &ProposalChecker::add_rule,      &ProposalChecker::change_soul,
                              &ProposalChecker::add_heuristic, &ProposalChecker::end_fact,
                              &ProposalChecker::leave_profile};
  for (std::size_t kind = 0; kind < lists.size(); ++kind) {
    std::size_t seen = 0;
    for (const json::value& proposal : array_at(lessons, lists.at(kind))) {
      const bool is_taken =
          ++seen <= max_proposals_per_list && (checker.*checks.at(kind))(object_or_empty(proposal));
      tally.rejected += is_taken ? 0 : 1;
    }
  }
  checker.update_profile();
  if (const std::string_view summary = trim(string_at(lessons, "summary")); !summary.empty()) {
    checker.add_summary(summary);
  }
  for (const Feedback& feedback : part.feedback) {
    apply_signal(feedback, part, memory, database);
    ++tally.signals;
  }
}

}  // namespace engine::learning
