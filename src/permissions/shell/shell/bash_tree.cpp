#include "permissions/shell/shell/bash_tree.hpp"

#include <algorithm>

#include <tree_sitter/api.h>

#include "base/error.hpp"

extern "C" const TSLanguage* tree_sitter_bash();

namespace engine::permissions::shell {
namespace {

std::expected<Node, ParseFailure> copy_node(TSTreeCursor& cursor, std::string_view script,
                                            std::size_t depth) {
  const TSNode source = ts_tree_cursor_current_node(&cursor);
  const std::size_t start = std::min<std::size_t>(ts_node_start_byte(source), script.size());
  if (depth > max_tree_depth || ts_node_is_error(source) || ts_node_is_missing(source)) {
    return std::unexpected(ParseFailure{.is_too_deep = depth > max_tree_depth, .rest = script.substr(start)});
  }
  const char* field = ts_tree_cursor_current_field_name(&cursor);
  Node node{.type = ts_node_type(source),
            .field = field == nullptr ? "" : field,
            .text = script.substr(start, ts_node_end_byte(source) - start),
            .is_named = ts_node_is_named(source)};
  if (ts_tree_cursor_goto_first_child(&cursor)) {
    do {
      auto child = TRY(copy_node(cursor, script, depth + 1));
      node.children.push_back(std::move(child));
    } while (ts_tree_cursor_goto_next_sibling(&cursor));
    ts_tree_cursor_goto_parent(&cursor);
  }
  return node;
}

const char* read_script(void* payload, std::uint32_t offset, TSPoint /*position*/, std::uint32_t* length) {
  const auto& script = *static_cast<std::string_view*>(payload);
  const std::string_view rest = script.substr(std::min<std::size_t>(offset, script.size()));
  *length = static_cast<std::uint32_t>(rest.size());
  return rest.begin();
}

/// Recovering from errors can take quadratic time, and one error settles the matter.
bool stop_at_error(TSParseState* state) {
  *static_cast<std::size_t*>(state->payload) = state->current_byte_offset;
  return state->has_error;
}

}  // namespace

const Node* Node::child(std::string_view with_field) const {
  const auto found = std::ranges::find(children, with_field, &Node::field);
  return found == children.end() ? nullptr : &*found;
}

BashParser::BashParser() : parser_(ts_parser_new(), ts_parser_delete) {
  ts_parser_set_language(parser_.get(), tree_sitter_bash());
}

std::expected<Node, ParseFailure> BashParser::parse(std::string_view script) {
  const TSInput input{.payload = &script, .read = read_script, .encoding = TSInputEncodingUTF8};
  std::size_t reached = 0;
  const TSParseOptions options{.payload = &reached, .progress_callback = stop_at_error};
  const std::unique_ptr<TSTree, void (*)(TSTree*)> tree(
      ts_parser_parse_with_options(parser_.get(), nullptr, input, options), ts_tree_delete);
  if (!tree) {
    ts_parser_reset(parser_.get());
    return std::unexpected(ParseFailure{.rest = script.substr(script.rfind('\n', reached) + 1)});
  }
  const TSNode root = ts_tree_root_node(tree.get());
  TSTreeCursor cursor = ts_tree_cursor_new(root);
  auto copy = copy_node(cursor, script, 0);
  ts_tree_cursor_delete(&cursor);
  if (copy && ts_node_has_error(root)) {
    return std::unexpected(ParseFailure{.rest = script});
  }
  return copy;
}

}  // namespace engine::permissions::shell
