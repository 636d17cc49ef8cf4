#pragma once

// Counting and encoding a conversation go on a worker once it is long. A weight is the size to give
// `off_loop` for such a pass. It is far below the size in bytes, since copying text is quicker than parsing
// it.

#include <functional>

#include "base/off_loop.hpp"
#include "types/message.hpp"

namespace engine {

std::size_t weight_of(const Message& message);

/// `pointer_in` gives the message of each item. It stops adding at `large_input_bytes`, so it is always
/// quick.
template <class Items, class Projection = std::identity>
std::size_t weight_of_all(const Items& items, Projection pointer_in = {}) {
  std::size_t weight = 0;
  for (auto item = items.begin(); item != items.end() && weight < large_input_bytes; ++item) {
    weight += weight_of(*std::invoke(pointer_in, *item));
  }
  return weight;
}

}  // namespace engine
