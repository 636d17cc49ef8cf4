#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/json.hpp"

namespace engine::schema {

/// What `$ref` can name within one document. Nothing is ever fetched.
class References {
 public:
  struct Target {
    const json::value* schema = nullptr;
    /// What references inside it are relative to.
    std::string base;
  };

  static constexpr std::string_view default_base = "schema://local/root";

  explicit References(const json::value& root);

  /// Notes the `$id` and anchors of a schema object, and returns the base that holds inside it.
  std::string enter(const json::value& schema, const std::string& base);
  /// The result's `schema` is null if the reference leads nowhere.
  [[nodiscard]] Target find(std::string_view reference, const std::string& base) const;

 private:
  std::map<std::string, const json::value*> named_;
};

}  // namespace engine::schema
