#pragma once

#include <expected>
#include <memory>
#include <string_view>
#include <vector>

struct TSParser;

namespace engine::permissions::shell {

/// A node of tree-sitter-bash's grammar. Punctuation and keywords are nodes whose type is their text.
struct Node {
  std::string_view type;
  /// The role that it has in its parent, if any.
  std::string_view field;
  std::string_view text;
  bool is_named = false;
  std::vector<Node> children;

  [[nodiscard]] const Node* child(std::string_view with_field) const;
};

constexpr std::size_t max_tree_depth = 400;

struct ParseFailure {
  bool is_too_deep = false;
  /// The script from where it stops making sense.
  std::string_view rest;
};

class BashParser {
 public:
  BashParser();

  /// The nodes point into `script`.
  std::expected<Node, ParseFailure> parse(std::string_view script);

 private:
  std::unique_ptr<TSParser, void (*)(TSParser*)> parser_;
};

}  // namespace engine::permissions::shell
