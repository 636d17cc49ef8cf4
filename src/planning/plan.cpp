#include "planning/plan.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/regex.hpp"
#include "base/text.hpp"

namespace engine::planning {
namespace {

constexpr std::size_t max_goals = 20;
constexpr std::size_t max_title_bytes = 300;
constexpr std::size_t max_request_bytes = 8000;
constexpr int min_steps = 3;

constexpr std::string_view action_words =
    " add analyse analyze build calculate check clean collect commit compare compile compute convert create "
    "delete deploy design document download draft draw edit evaluate extract fetch find fix generate "
    "identify implement install investigate list make measure merge migrate move open plot prepare publish "
    "push read refactor remove rename report research review rewrite run save search send set summarise "
    "summarize test translate update upgrade verify write ";
constexpr std::string_view sequence_words = " first second third then next afterwards finally lastly ";
constexpr std::string_view joining_words = " and please also ";

bool is_one_of(std::string_view word, std::string_view words) {
  return words.contains(fmt::format(" {} ", word));
}

bool is_numbered(std::string_view line) {
  const auto after_digits = line.find_first_not_of("0123456789");
  const std::string_view rest = line.substr(std::min(after_digits, line.size()));
  return after_digits > 0 && (rest.starts_with(". ") || rest.starts_with(") ") || rest.starts_with("、"));
}

/// How many clauses of a line open with something to do.
int steps_in(std::string_view line) {
  int steps = 0;
  bool opens_clause = true;
  const std::string lowered = ascii_lower(line);
  for (const std::string_view token : split(lowered, ' ')) {
    const std::string_view word = token.substr(0, token.find_last_not_of(",;.:!") + 1);
    const bool leads_on =
        is_one_of(word, joining_words) || is_one_of(word, sequence_words) || word == "-" || word == "*";
    if (opens_clause && is_one_of(word, action_words)) {
      ++steps;
    }
    opens_clause = leads_on || word.size() < token.size() || (opens_clause && token.empty());
  }
  return steps;
}

}  // namespace

Plan parse_plan(std::string_view text) {
  static const RE2 item(R"((?:\d+[.)]|[-*]) +(?:\[([ xX])\] +)?(\S.*))");
  Plan plan;
  for (const std::string_view line : split(text, '\n')) {
    std::string mark;
    std::string title;
    if (plan.size() < max_goals && RE2::FullMatch(for_re2(line), item, &mark, &title)) {
      plan.push_back({std::string(trim(head_of(title, max_title_bytes))), !trim(mark).empty()});
    }
  }
  return plan;
}

Result<Plan> revised(Plan earlier, const std::vector<std::string>& titles) {
  static const RE2 spaces(R"([\s\v]+)");
  if (titles.size() > max_goals) {
    return fail(ErrorCode::validation_failed, fmt::format("a plan has at most {} goals", max_goals));
  }
  Plan plan;
  for (std::string title : titles) {
    RE2::GlobalReplace(&title, spaces, " ");
    Goal goal{std::string(trim(title))};
    if (goal.title.empty() || goal.title.size() > max_title_bytes) {
      return fail(ErrorCode::validation_failed,
                  fmt::format("goal {} must have 1 to {} bytes", plan.size() + 1, max_title_bytes));
    }
    if (const auto same = std::ranges::find(earlier, goal.title, &Goal::title); same != earlier.end()) {
      goal.done = same->done;
      earlier.erase(same);
    }
    plan.push_back(std::move(goal));
  }
  return plan;
}

std::string as_checklist(const Plan& plan) {
  std::string text;
  for (std::size_t index = 0; index < plan.size(); ++index) {
    text += fmt::format("{}. [{}] {}\n", index + 1, plan[index].done ? 'x' : ' ', plan[index].title);
  }
  return text;
}

event::PlanUpdated to_event(const Plan& plan) {
  event::PlanUpdated updated;
  for (const Goal& goal : plan) {
    updated.goals.push_back({updated.goals.size() + 1, goal.title, goal.done ? "done" : "pending"});
  }
  return updated;
}

bool plainly_has_several_steps(std::string_view request) {
  int steps = 0;
  bool is_code = false;
  for (const std::string_view untrimmed : split(head_of(request, max_request_bytes), '\n')) {
    const std::string_view line = trim(untrimmed);
    if (line.starts_with("```")) {
      is_code = !is_code;
    } else if (!is_code && !line.starts_with('>')) {
      // A numbered line counts in any language.
      steps += is_numbered(line) ? 1 : steps_in(line);
    }
  }
  return steps >= min_steps;
}

}  // namespace engine::planning
