#include "memory/item.hpp"

namespace engine::memory {

std::optional<Store> store_of(ItemKind kind) {
  switch (kind) {
    case ItemKind::episode:
      return Store::episodes;
    case ItemKind::fact:
      return Store::knowledge;
    case ItemKind::person:
    case ItemKind::alias:
    case ItemKind::relationship:
      return Store::social;
    case ItemKind::soul_change:
      break;
  }
  return std::nullopt;
}

}  // namespace engine::memory
