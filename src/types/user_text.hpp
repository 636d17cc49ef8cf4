#pragma once

#include <concepts>
#include <string>
#include <utility>

namespace engine {

/// Which secrets are masked in a text. docs/reference/secrets.md explains each kind.
enum class Mask {
  /// Already masked by a StreamRedactor, which alone can see a secret that is split between two deltas.
  streamed,
  view,
  prose,
  /// Prose that a person approves. No mask may hide a command in it.
  approval,
  memory,
  payload,
};

/// A member of an event that can hold what a person, a model or a tool wrote. Masking and forgetting reach
/// every such member, and no other.
template <Mask Usual, class T = std::string>
struct UserText {
  UserText() = default;
  template <std::convertible_to<T> Given>
  UserText(Given given, Mask its_mask = Usual) : value(std::move(given)), mask(its_mask) {}

  T value;
  Mask mask = Usual;
};

}  // namespace engine
