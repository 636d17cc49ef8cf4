#include "permissions/shell/shell/walker.hpp"

#include <fmt/format.h>

namespace engine::permissions::shell {
namespace {

constexpr NameList simple_commands =
    "command declaration_command unset_command variable_assignment variable_assignments";
constexpr NameList sequences = "program list negated_command";
constexpr NameList branches = "if_statement case_statement while_statement for_statement";
constexpr NameList groups = "compound_statement do_group elif_clause else_clause case_item";
constexpr NameList word_nodes = "word concatenation number extglob_pattern brace_expression variable_name";

constexpr std::size_t work_per_node = 16;
constexpr std::size_t work_per_parse = 256;

bool is_followed_by_ampersand(const Node& parent, const Node& child) {
  return &child != &parent.children.back() && (&child + 1)->type == "&";
}

/// Whether a loop such as `while true` leaves a job behind on every round, without waiting for any.
bool forks_endlessly(const Node& loop) {
  const Node* condition = loop.child("condition");
  const Node* body = loop.child("body");
  return condition != nullptr && body != nullptr && listed("true :", condition->text) &&
         std::ranges::count(body->children, "&", &Node::type) > 0 &&
         !any_name("wait sleep break exit", [&](std::string_view name) { return body->text.contains(name); });
}

}  // namespace

Walker::Walker(Review& review) : review_(review) {
  bind("HOME", {{{.text = review.places().home}}});
  bind("SHELL", {{{.text = "/bin/bash"}}});
  bind("TMPDIR", {{{.text = "/tmp"}}});
  bind("IFS", {{{.text = " \t\n"}}});
}

void Walker::walk_command(std::string_view command) {
  walk_text({.text = std::string(command)}, {});
  // Another program may call the rest, with any arguments. Walking one may define more.
  for (std::size_t next = 0; next < functions_.size();) {
    if (Function& function = functions_[next++]; !function.was_called) {
      walk_function(function, Words{unknown_word()}, {});
    }
  }
}

void Walker::run_script(const Word& script, WordSpan arguments, const Stream& input) {
  in_subshell([&] {
    scope_.variables["@"] = std::make_shared<Choices>(Choices{{arguments.begin(), arguments.end()}});
    return walk_text(script, input);
  });
}

Stream Walker::walk_text(const Word& script, const Stream& input) {
  if (script.is_output || script.text.contains(any_text)) {
    review_.ask_about_hidden(runs_computed_text);
    return {};
  }
  if (!review_.spend(2 * script.text.size())) {
    return {};
  }
  auto lifted = pieces_.lift(script.text);
  if (!lifted) {
    review_.give_up(lifted.error());
    return {};
  }
  return walk_lifted(pieces_.keep(std::move(*lifted)), input);
}

Stream Walker::walk_lifted(std::string_view script, const Stream& input) {
  const Level level(nesting_);
  if (nesting_ > max_nesting) {
    review_.give_up(nested_too_deeply);
  }
  if (!review_.spend(work_per_parse + script.size())) {
    return {};
  }
  auto tree = parser_.parse(script);
  if (!tree) {
    const std::string_view place = trim(tree.error().rest).empty() ? script : tree.error().rest;
    review_.give_up(tree.error().is_too_deep
                        ? std::string(nested_too_deeply)
                        : fmt::format("it does not parse at `{}`", excerpt(pieces_.spelling(place))));
    return {};
  }
  const std::string subject = review_.subject;
  // A rule for the program that runs a script does not cover what the script does.
  const auto runner = std::exchange(review_.invocation, std::nullopt);
  Stream output = walk(trees_.emplace_back(std::move(*tree)), input);
  review_.invocation = runner;
  review_.subject = subject;
  return output;
}

Stream Walker::walk(const Node& node, const Stream& input, const Redirects& redirects) {
  const Level level(node_depth_);
  if (node_depth_ > max_tree_depth) {
    review_.give_up(nested_too_deeply);
  }
  if (!review_.spend(work_per_node + redirects.size())) {
    return {};
  }
  if (node.type == "redirected_statement" && node.child("body") != nullptr) {
    Redirects all;
    for (const Node& child : node.children) {
      if (child.field != "body") {
        all.push_back(&child);
      }
    }
    all.insert(all.end(), redirects.begin(), redirects.end());
    return walk(*node.child("body"), input, all);
  }
  if (listed(sequences, node.type)) {
    return walk_sequence(node, input, redirects);
  }
  if (node.type == "pipeline") {
    return walk_pipeline(node, input, redirects);
  }
  if (listed(simple_commands, node.type) || node.type == "redirected_statement") {
    return walk_simple(node, input, redirects);
  }
  Parts parts;
  for (const Node* redirect : redirects) {
    parts.add_redirect(*redirect);
    review_.subject = pieces_.spelling(redirect->text);
  }
  Expansion words = expansion(input);
  Redirection redirection;
  do {
    redirection = apply_redirects(parts, words, input);
  } while (words.next_round());
  return walk_compound(node, redirection.input);
}

Stream Walker::walk_compound(const Node& node, const Stream& input) {
  const Level level(branches_, listed(branches, node.type));
  if (node.type == "subshell") {
    return in_subshell([&] { return walk_sequence(node, input, {}); });
  }
  if (node.type == "function_definition") {
    function_names_[std::string(node.child("name")->text)] = &functions_.emplace_back(&node);
  } else if (node.type == "for_statement" || node.type == "while_statement") {
    walk_loop(node, input);
  } else if (listed(branches, node.type) || listed(groups, node.type)) {
    walk_sequence(node, input, {});
  } else if (listed(word_nodes, node.type)) {
    expansion(input).value(node.text);
  } else {
    review_.give_up(fmt::format("it does not parse at `{}`", excerpt(pieces_.spelling(node.text))));
  }
  return {};
}

// The grammar attaches the redirects of a list's or a pipeline's last command to the whole.
Stream Walker::walk_sequence(const Node& node, const Stream& input, const Redirects& redirects) {
  Stream output;
  int statements = 0;
  for (const Node& child : node.children) {
    if (!child.is_named) {
      continue;
    }
    const bool in_background = is_followed_by_ampersand(node, child);
    const Level fork(forks_, in_background);
    const Level branch(branches_, node.type == "list" && statements > 0);
    const auto run = [&] {
      return walk(child, input, &child == &node.children.back() ? redirects : Redirects{});
    };
    output = in_background ? in_subshell(run) : run();
    ++statements;
  }
  return statements == 1 ? output : Stream{.is_fetched = output.is_fetched};
}

Stream Walker::walk_pipeline(const Node& node, const Stream& input, const Redirects& redirects) {
  const Level fork(forks_);
  Stream flow = input;
  for (const Node& child : node.children) {
    if (child.is_named) {
      const bool is_last = &child == &node.children.back();
      flow = in_subshell([&] { return walk(child, flow, is_last ? redirects : Redirects{}); });
      flow.is_piped = true;
    }
  }
  return flow;
}

void Walker::walk_loop(const Node& node, const Stream& input) {
  review_.subject = pieces_.spelling(node.text);
  if (forks_endlessly(node)) {
    review_.ask(is_fork_bomb);
  }
  const bool has_variable = node.child("variable") != nullptr;
  if (has_variable) {
    bind_loop_variable(node, input);
  }
  const auto walk_round = [&] {
    return has_variable ? walk(*node.child("body"), input) : walk_sequence(node, input, {});
  };
  const fs::path directory = review_.directory;
  walk_round();
  // A second round sees the values that the first one left.
  if (repeats_ == 0 && node.text.contains('=')) {
    const Level repeat(repeats_);
    review_.directory = directory;
    walk_round();
  }
}

void Walker::bind_loop_variable(const Node& loop, const Stream& input) {
  const Node* variable = loop.child("variable");
  Choices choices;
  Expansion words = expansion(input);
  do {
    for (const Node& child : loop.children) {
      for (Word& word : child.field == "value" ? words.arguments(child.text) : Words{}) {
        choices.push_back({std::move(word)});
      }
    }
  } while (words.next_round());
  scope_.variables.erase(std::string(variable->text));
  bind(variable->text, choices.empty() ? Choices{{unknown_word()}} : std::move(choices));
}

void Walker::walk_function(Function& function, WordSpan arguments, const Stream& input) {
  if (function.forks_at_call) {
    if (forks_ > *function.forks_at_call) {
      review_.subject = pieces_.spelling(function.definition->text);
      review_.ask(is_fork_bomb);
    }
    return;
  }
  function.was_called = true;
  function.forks_at_call = forks_;
  Redirects redirects;
  for (const Node& child : function.definition->children) {
    if (child.field == "redirect") {
      redirects.push_back(&child);
    }
  }
  auto outer = scope_.variables.extract("@");
  bind("@", {{arguments.begin(), arguments.end()}});
  walk(*function.definition->child("body"), input, redirects);
  scope_.variables.erase("@");
  scope_.variables.insert(std::move(outer));
  function.forks_at_call.reset();
}

Stream Walker::in_subshell(const std::function<Stream()>& body) {
  const std::size_t entries = scope_.variables.size() + scope_.earlier_directories.size();
  if (!review_.spend((entries * work_per_node) + review_.directory.native().size())) {
    return {};
  }
  Scope outer = scope_;
  fs::path directory = review_.directory;
  Stream output = body();
  scope_ = std::move(outer);
  review_.directory = std::move(directory);
  return output;
}

Expansion Walker::expansion(const Stream& input) {
  return {review_, pieces_, scope_.variables,
          [this, &input](const Piece& piece) { return substitute(piece, input); }};
}

Word Walker::substitute(const Piece& piece, const Stream& input) {
  const Stream pipe{.is_piped = true};
  const bool reads_pipe = piece.kind == Piece::Kind::output_pipe;
  Stream output = in_subshell([&] { return walk_lifted(piece.text, reads_pipe ? pipe : input); });
  if (piece.kind != Piece::Kind::command) {
    return {.text = std::string(substituted_pipe)};
  }
  return output.text ? output.text->with_text(trim(output.text->text)) : unknown_word();
}

}  // namespace engine::permissions::shell
