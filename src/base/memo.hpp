#pragma once

#include <map>
#include <mutex>

namespace engine {

/// Values that are derived from their owner, each worked out once. It is safe on any thread. A copy starts
/// empty, since the copied owner may then be changed.
template <class Key, class Value>
class Memo {
 public:
  Memo() = default;
  Memo(const Memo& /*other*/) noexcept {}
  Memo& operator=(const Memo& other) noexcept {
    if (this != &other) {
      values_.clear();
    }
    return *this;
  }
  ~Memo() = default;

  /// `make` must not use this memo.
  const Value& get(const Key& key, const auto& make) const {
    const std::scoped_lock lock(mutex_);
    const auto known = values_.find(key);
    return known != values_.end() ? known->second : values_.emplace(key, make()).first->second;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::map<Key, Value> values_;
};

}  // namespace engine
