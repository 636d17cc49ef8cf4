#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "llm/model_call.hpp"

namespace engine::llm {

inline constexpr std::size_t max_name_bytes = 64;

/// Makes an alias unique and short enough by ending it with a digest of the real name.
std::string with_digest(const std::string& alias, std::string_view name);

/// Tool names that every provider takes: `server.action` goes as `server__action`. No two tools share one.
class ToolAliases {
 public:
  explicit ToolAliases(const SharedTools& tools);

  /// Also serves for a tool that the history names but the list no longer has.
  [[nodiscard]] std::string alias_of(std::string_view name) const;
  /// A name that is not an alias is returned unchanged.
  [[nodiscard]] std::string name_of(std::string_view alias) const;

 private:
  std::map<std::string, std::string, std::less<>> alias_by_name_;
  std::map<std::string, std::string, std::less<>> name_by_alias_;
};

/// Whether every provider takes this as a call's id.
bool is_portable_call_id(std::string_view id);
/// The same, by length alone.
bool fits_as_call_id(std::string_view id);
/// A portable id that depends on `id` alone.
std::string derived_call_id(std::string_view id);

/// Settles the id and the tool of a call at its first delta, so that observers see those that it will have.
class StreamedCalls {
 public:
  /// `request` must outlive it.
  StreamedCalls(const ModelRequest& request, bool is_claude) : request_(request), is_claude_(is_claude) {}

  /// It removes the deltas of a call whose properties go under aliases, since they are not its real input.
  void name(std::vector<ReplyPiece>& pieces);
  /// Gives the reply's calls the ids that their deltas had. Call it before `normalise_calls`.
  void apply_ids(Reply& reply) const;

 private:
  struct Call {
    std::string id;
    std::string tool;
    bool is_hidden = false;
  };

  const Call& call_of(const CallDelta& delta);

  const ModelRequest& request_;
  bool is_claude_;
  std::map<std::size_t, Call> by_block_;
  std::set<std::string> ids_;
};

/// Gives the reply's calls the real names of their tools and, for Claude, of their properties. Empty or
/// repeated ids are replaced.
void normalise_calls(Reply& reply, const ModelRequest& request, bool is_claude);

}  // namespace engine::llm
