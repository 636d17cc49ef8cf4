#pragma once

#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "brain/database.hpp"

namespace engine::memory {

/// A short list in a bundle that another part of the Engine owns.
class BundleSection {
 public:
  virtual ~BundleSection() = default;

  /// The name of the list's member in the bundle.
  [[nodiscard]] virtual std::string_view list_name() const = 0;
  /// Called on a worker, with the snapshot's connection.
  [[nodiscard]] virtual json::array export_items(brain::Database& snapshot) const = 0;
  /// The items wait in memory until the import ends, so this must also bound their size and number.
  [[nodiscard]] virtual Result<> check_item(const json::value& item, std::size_t index) const = 0;
  /// Adds a checked item, in the transaction that ends the import. False if the brain has it already.
  virtual Result<bool> import_item(const json::value& item) = 0;
};

using BundleSections = std::vector<BundleSection*>;

}  // namespace engine::memory
