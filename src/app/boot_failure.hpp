#pragma once

#include <stdexcept>
#include <utility>

#include "base/error.hpp"

namespace engine::app {

/// A command cannot start. `main` prints the message and exits with 1.
class BootFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// `context` goes before the error's message.
template <class T>
T value_or_throw(Result<T> result, const std::string& context = "") {
  if (!result) {
    throw BootFailure(context + result.error().message);
  }
  if constexpr (!std::is_void_v<T>) {
    return std::move(*result);
  }
}

}  // namespace engine::app
