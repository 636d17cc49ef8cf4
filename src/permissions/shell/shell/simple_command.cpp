// The part of the walker that turns a simple command into assignments, redirects and a call.

#include "permissions/shell/shell/walker.hpp"

namespace engine::permissions::shell {
namespace {

constexpr std::size_t work_per_call = 1024;
constexpr NameList reserved_words = "{ } if then elif else fi for while until do done case esac function";

/// The grammar splits some words in two, so spans that touch are joined again.
void add_span(std::vector<std::string_view>& spans, std::string_view span) {
  if (!spans.empty() && spans.back().end() == span.begin()) {
    spans.back() = {spans.back().begin(), span.end()};
  } else {
    spans.push_back(span);
  }
}

bool names_a_descriptor(std::string_view operation, const Word& target) {
  return operation.ends_with('&') && (target.text == "-" || parse_integer(target.text));
}

bool prints_nothing(WordSpan words) {
  return words.empty() ||
         any_name(
             ":|true|cat /dev/null|echo -n|echo -n |printf ",
             [text = joined(words).text](std::string_view each) { return each == text; }, '|');
}

}  // namespace

// The grammar treats the arguments that follow a redirect as further destinations.
void Walker::Parts::add_redirect(const Node& redirect) {
  std::string_view operation;
  std::vector<std::string_view> spans;
  for (const Node& child : redirect.children) {
    if (!child.is_named) {
      operation = child.type;
    } else if (child.type != "file_descriptor") {
      add_span(spans, child.text);
    }
  }
  const bool has_target = !spans.empty() && !operation.ends_with('-');
  if (has_target) {
    redirects.emplace_back(operation, spans.front());
  }
  words.insert(words.end(), spans.begin() + (has_target ? 1 : 0), spans.end());
}

Walker::Parts Walker::parts_of(const Node& node, const Redirects& redirects) {
  Parts parts;
  for (const Node& child :
       node.type == "variable_assignment" ? std::span(&node, 1) : std::span(node.children)) {
    if (child.type == "variable_assignment") {
      parts.assignments.push_back(&child);
    } else if (child.type == "file_redirect") {
      parts.add_redirect(child);
    } else if (child.type == "subshell") {
      review_.give_up("it does not parse at a parenthesis");
    } else {
      add_span(parts.words, child.text);
    }
  }
  for (const Node* redirect : redirects) {
    parts.add_redirect(*redirect);
  }
  const std::string_view whole(node.text.begin(), (redirects.empty() ? &node : redirects.back())->text.end());
  review_.subject = trim(pieces_.spelling(whole));
  // Only an array may span lines. Otherwise the grammar has joined two commands.
  if (whole.contains('\n') && !whole.contains("=(")) {
    review_.give_up("it does not parse at `" + excerpt(review_.subject) + "`");
  }

  return parts;
}

Stream Walker::walk_simple(const Node& node, const Stream& input, const Redirects& redirects) {
  review_.spend(review_.directory.native().size());
  const Parts parts = parts_of(node, redirects);
  Stream output;
  Expansion expanding = expansion(input);
  const fs::path directory = review_.directory;
  do {
    review_.directory = directory;
    output = run_round(node, parts, expanding, input);
  } while (expanding.next_round());
  // `declare -n` makes names for other variables, which are not followed.
  if (node.type == "declaration_command" && std::ranges::count(parts.words, "-n") > 0) {
    for (const Node* assignment : parts.assignments) {
      bind(parameter_name(assignment->text), {{unknown_word()}});
    }
  }
  return output;
}

Stream Walker::run_round(const Node& node, const Parts& parts, Expansion& expanding, const Stream& input) {
  Words words;
  for (const std::string_view span : parts.words) {
    std::ranges::move(expanding.arguments(span), std::back_inserter(words));
  }
  const Redirection redirection = apply_redirects(parts, expanding, input);
  const auto run = [&] {
    for (const Node* assignment : parts.assignments) {
      assign(*assignment, input);
    }
    return run_words(words, redirection.input);
  };
  // Assignments before a program last for that program only; the variables that `read` sets still persist.
  const bool is_temporary = node.type == "command" && !parts.assignments.empty() && !words.empty() &&
                            !listed("read mapfile readarray cd eval", words.front().text);
  Stream output = is_temporary ? in_subshell(run) : run();
  for (const Word& file : redirection.outputs) {
    review_.writes(file, output);
    if (redirection.truncates && prints_nothing(words)) {
      judge_emptying(review_, file);
    }
  }
  return output;
}

Walker::Redirection Walker::apply_redirects(const Parts& parts, Expansion& expansion, const Stream& input) {
  review_.spend(input.text ? input.text->text.size() : 0);
  Redirection redirection{.input = input};
  for (auto [operation, span] : parts.redirects) {
    std::string_view rest = span;
    if (span.starts_with(Pieces::opening) && pieces_.take(rest).kind == Piece::Kind::here) {
      redirection.input = {.text = expansion.value(rest)};
      continue;
    }
    for (const Word& target : expansion.arguments(span)) {
      if (names_a_descriptor(operation, target)) {
        redirection.input.is_piped |= operation == "<&";
      } else if (operation.starts_with('<')) {
        review_.reads(target);
        redirection.input = {.file = target};
      } else {
        review_.writes(target);
        redirection.outputs.push_back(target);
        redirection.truncates |= operation == ">";
      }
    }
  }
  return redirection;
}

void Walker::assign(const Node& assignment, const Stream& input) {
  const std::string_view name = parameter_name(assignment.text);
  const std::size_t equals = assignment.text.find('=');
  const Node* array = assignment.child("value");
  const bool is_array = array != nullptr && array->type == "array";
  const bool appends = assignment.text.substr(0, equals).ends_with('+');
  Choices choices;
  Expansion expanding = expansion(input);
  do {
    expanding.value(assignment.text.substr(0, equals));
    Words values = appends ? expanding.elements(name) : Words{};
    if (is_array) {
      for (const Node& element : array->children) {
        std::ranges::move(element.is_named ? expanding.arguments(element.text) : Words{},
                          std::back_inserter(values));
      }
    } else {
      Word value = expanding.value(assignment.text.substr(equals + 1));
      value.text.insert(0, joined(values).text);
      values = {std::move(value)};
    }
    judge_variable(review_, *this, name, joined(values));
    choices.push_back(std::move(values));
  } while (expanding.next_round());
  const bool sets_one_element = assignment.text.substr(name.size()).starts_with('[');
  bind(name, sets_one_element ? Choices{{unknown_word()}} : std::move(choices));
}

void Walker::set_variable(std::string_view name, const Word& value) {
  judge_variable(review_, *this, name, value);
  bind(name, {{value}});
}

void Walker::bind(std::string_view name, Choices choices) {
  constexpr std::size_t max_kept_choices = 8;
  auto& slot = scope_.variables[std::string(name)];
  // Inside a branch, the earlier value may survive.
  if (slot && branches_ > 0 && slot->size() > max_kept_choices) {
    choices.push_back({unknown_word()});
  } else if (slot && branches_ > 0) {
    choices.insert(choices.end(), slot->begin(), slot->end());
  }
  for (const Words& values : choices) {
    review_.spend(joined(values).text.size() + (values.size() * sizeof(Word)));
  }
  slot = std::make_shared<Choices>(std::move(choices));
}

Stream Walker::run_words(WordSpan words, const Stream& input) {
  if (words.empty()) {
    return {};
  }
  if (auto alias = aliases_.extract(words.front().text)) {
    walk_text({.text = alias.mapped() + quoted(words.subspan(1))}, input);
    aliases_.insert(std::move(alias));
  }
  if (const auto function = function_names_.find(words.front().text); function != function_names_.end()) {
    const std::string subject = review_.subject;
    walk_function(*function->second, words.subspan(1), input);
    review_.subject = subject;
  }
  // The definition may sit in a branch that is not taken, so a program of that name is judged as well.
  return invoke(words, input, review_.subject);
}

Stream Walker::invoke(WordSpan words, const Stream& input, std::string written) {
  const Level level(nesting_);
  if (nesting_ > max_nesting) {
    review_.give_up(nested_too_deeply);
  }
  if (words.empty() ||
      !review_.spend(work_per_call + joined(words).text.size() + review_.directory.native().size())) {
    return {};
  }
  if (listed(reserved_words, words.front().text)) {
    review_.give_up("it does not parse at `" + words.front().text + "`");
    return {};
  }
  const auto outer = std::exchange(review_.invocation, review_.add_invocation(words, std::move(written)));
  Stream output = run_builtin(words, input) ? Stream() : judge_program(review_, *this, words, input);
  review_.invocation = outer;
  return output;
}

}  // namespace engine::permissions::shell
