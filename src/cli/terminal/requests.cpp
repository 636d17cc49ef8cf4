#include "cli/terminal/requests.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/terminal/safe_text.hpp"

namespace engine::cli::terminal {
namespace {

bool is_permission(const json::object& request) {
  return string_at(request, "kind") == "permission";
}

std::string text_of(const json::value& value) {
  return value.is_string() ? std::string(value.get_string()) : dump(value);
}

std::string permission_prompt(const json::object& request) {
  const std::string question = in_full(string_at(request, "question"), "  ");
  std::string prompt = fmt::format("? {}\n", question);
  // Nothing is cut short here: the user approves exactly this.
  for (const auto& [name, value] : object_at(request, "input")) {
    if (!value.is_string() || !question.contains(in_full(text_of(value), "  "))) {
      prompt += fmt::format("  {}: {}\n", in_full(name, "    "), in_full(text_of(value), "    "));
    }
  }
  const std::string reason = in_full(string_at(request, "reason"), "  ");
  if (!question.contains(reason)) {
    prompt += fmt::format("  Why it asks: {}\n", reason);
  }
  if (const std::string_view rule = string_at(request, "suggested_rule"); !rule.empty()) {
    prompt += fmt::format("  Type `always` to store the rule {}\n", in_brief(rule));
  }
  return prompt + "Allow? [y/N] ";
}

std::string question_prompt(const json::object& request) {
  std::string prompt = fmt::format("? {}\n", in_full(string_at(request, "question"), "  "));
  int number = 0;
  for (const auto& option : array_at(request, "options")) {
    prompt += fmt::format("  {}. {}\n", ++number, in_full(text_of(option), "     "));
  }
  return prompt + "Answer: ";
}

std::string answer_to_question(const json::array& options, std::string_view typed) {
  const auto number = parse_integer(typed).value_or(0);
  const bool is_an_option = std::ranges::count(options, json::value(typed)) > 0;
  if (!is_an_option && number >= 1 && std::cmp_less_equal(number, options.size())) {
    return text_of(options[static_cast<std::size_t>(number) - 1]);
  }
  return typed.empty() ? "(The user gave no answer.)" : std::string(typed);
}

}  // namespace

std::string subject_of(const json::object& input) {
  for (const auto* name : {"command", "pattern", "path", "query", "url", "question"}) {
    if (const std::string_view subject = string_at(input, name); !subject.empty()) {
      return std::string(subject);
    }
  }
  return input.empty() ? "" : dump(input);
}

bool is_secret(const json::object& request) {
  return string_at(request, "kind") == "secret";
}

bool is_for_a_person(const json::object& request) {
  return is_permission(request) || is_secret(request) || string_at(request, "kind") == "question";
}

std::string prompt_for(const json::object& request) {
  return is_permission(request) ? permission_prompt(request) : question_prompt(request);
}

json::object response_to(const json::object& request, const std::optional<std::string>& line) {
  json::object body{{"task_id", string_at(request, "task_id")},
                    {"request_id", string_at(request, "request_id")}};
  const std::string_view typed = line ? trim(*line) : "";
  if (!is_for_a_person(request)) {
    body["answer"] = "error: the terminal client cannot run this tool";
  } else if (is_secret(request)) {
    body["answer"] = typed;
  } else if (!is_permission(request)) {
    body["answer"] = answer_to_question(array_at(request, "options"), typed);
  } else {
    const std::string word = ascii_lower(typed);
    const bool granted = word == "y" || word == "yes" || word == "always";
    if (word == "always" && request.contains("suggested_rule")) {
      body["remember"] = "always";
    }
    body["answer"] = granted ? "yes" : "no";
    if (!granted && !word.empty() && word != "n" && word != "no") {
      body["feedback"] = typed;
    }
  }
  return body;
}

}  // namespace engine::cli::terminal
