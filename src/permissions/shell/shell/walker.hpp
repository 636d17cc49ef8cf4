#pragma once

#include "permissions/shell/rules/call.hpp"
#include "permissions/shell/shell/bash_tree.hpp"
#include "permissions/shell/shell/expansion.hpp"

namespace engine::permissions::shell {

/// Follows a script as bash would run it, taking every branch, and hands each program to the rules.
class Walker final : public Shell {
 public:
  explicit Walker(Review& review);

  void walk_command(std::string_view command);

  void run_script(const Word& script, WordSpan arguments, const Stream& input) override;
  Stream run_program(WordSpan words, const Stream& input) override { return invoke(words, input, ""); }
  void set_variable(std::string_view name, const Word& value) override;

 private:
  /// The redirects that the grammar attached to an enclosing node.
  using Redirects = std::vector<const Node*>;

  /// What a subshell cannot change for its parent, apart from the folder.
  struct Scope {
    Variables variables;
    std::vector<fs::path> earlier_directories;
  };
  struct Function {
    const Node* definition = nullptr;
    bool was_called = false;
    /// While it runs: how many processes had been forked when it was called.
    std::optional<int> forks_at_call;
  };
  /// The spans of a simple command or of the redirects after a compound one, not yet expanded.
  struct Parts {
    std::vector<const Node*> assignments;
    std::vector<std::string_view> words;
    std::vector<std::pair<std::string_view, std::string_view>> redirects;

    void add_redirect(const Node& redirect);
  };
  struct Redirection {
    Stream input;
    Words outputs;
    bool truncates = false;
  };

  // Structure, in walker.cpp.
  Stream walk_text(const Word& script, const Stream& input);
  Stream walk_lifted(std::string_view script, const Stream& input);
  Stream walk(const Node& node, const Stream& input, const Redirects& redirects = {});
  Stream walk_compound(const Node& node, const Stream& input);
  Stream walk_sequence(const Node& node, const Stream& input, const Redirects& redirects);
  Stream walk_pipeline(const Node& node, const Stream& input, const Redirects& redirects);
  void walk_loop(const Node& node, const Stream& input);
  void bind_loop_variable(const Node& loop, const Stream& input);
  void walk_function(Function& function, WordSpan arguments, const Stream& input);
  Stream in_subshell(const std::function<Stream()>& body);
  Expansion expansion(const Stream& input);
  Word substitute(const Piece& piece, const Stream& input);

  // Simple commands, in simple_command.cpp.
  Stream walk_simple(const Node& node, const Stream& input, const Redirects& redirects);
  Parts parts_of(const Node& node, const Redirects& redirects);
  /// Runs the command with one choice of values for its variables.
  Stream run_round(const Node& node, const Parts& parts, Expansion& expanding, const Stream& input);
  Redirection apply_redirects(const Parts& parts, Expansion& expansion, const Stream& input);
  void assign(const Node& assignment, const Stream& input);
  void bind(std::string_view name, Choices choices);
  Stream run_words(WordSpan words, const Stream& input);
  Stream invoke(WordSpan words, const Stream& input, std::string written);

  // Commands that change the shell itself, in builtins.cpp.
  bool run_builtin(WordSpan words, const Stream& input);
  void change_directory(const Call& call);
  void leave_directory(const Call& call);
  void declare(const Call& call);
  void read_variables(const Call& call);
  void set_positional(const Call& call);
  void shift_positional(const Call& call);
  void define_aliases(const Call& call);
  void evaluate(const Call& call);
  void set_trap(const Call& call);

  Review& review_;
  Pieces pieces_;
  BashParser parser_;
  /// Functions point into these.
  std::deque<Node> trees_;
  Scope scope_;
  std::deque<Function> functions_;
  std::map<std::string, Function*, std::less<>> function_names_;
  std::map<std::string, std::string, std::less<>> aliases_;
  std::size_t node_depth_ = 0;
  int nesting_ = 0;
  /// How many branches, and how many pipelines or background jobs, enclose the current node.
  int branches_ = 0;
  int forks_ = 0;
  /// How many enclosing loops are being followed for the second time.
  int repeats_ = 0;
};

/// Counts one more level of something for as long as it lives.
template <class Count>
class Level {
 public:
  explicit Level(Count& count, bool counts = true) : count_(count), before_(count) {
    count += counts ? 1 : 0;
  }
  Level(const Level&) = delete;
  Level& operator=(const Level&) = delete;
  ~Level() { count_ = before_; }

 private:
  Count& count_;
  Count before_;
};

}  // namespace engine::permissions::shell
