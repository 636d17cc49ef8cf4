#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>

#include "sandbox/helper/copies/copy_store.hpp"
#include "sandbox/helper/copies/descriptor.hpp"
#include "sandbox/writes/file_state.hpp"

namespace engine::workspace::checkpoint_helper {

/// The copies in the working folder. Recorders write loose objects, and snapshots write packs, which only git
/// can read.
class Store {
 public:
  Store();

  sandbox::helper::CopyStore& loose() { return loose_; }
  bool has(const std::string& id);
  /// Says in which order `read` will be called, so that packed objects can be fetched together.
  void expect(std::deque<std::string> ids) { expected_ = std::move(ids); }
  /// Throws if the copy is missing or damaged.
  std::string read(const std::string& id);
  /// Removes every object that neither `wanted` nor a recorder's log names.
  void keep_only(const sandbox::FileChanges& wanted);

 private:
  const std::map<std::string, std::size_t>& packed_sizes();
  void fetch_from(const std::string& id);
  void repack(const std::set<std::string>& wanted);

  sandbox::helper::Descriptor folder_;
  sandbox::helper::CopyStore loose_;
  std::optional<std::map<std::string, std::size_t>> packed_sizes_;
  std::deque<std::string> expected_;
  std::map<std::string, std::string> fetched_;
};

}  // namespace engine::workspace::checkpoint_helper
