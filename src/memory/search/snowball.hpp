#pragma once

#include <string>
#include <string_view>

namespace engine::memory {

/// The stem of a lower-case word, by one of Snowball's algorithms. Call it on any thread. Throws if
/// libstemmer is not installed.
std::string snowball_stem(const char* algorithm, std::string_view word);

}  // namespace engine::memory
