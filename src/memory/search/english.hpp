#pragma once

// What memory knows of English beyond stemming. Words are in lower case.

#include <string_view>
#include <vector>

namespace engine::memory {

bool is_stop_word(std::string_view word);

/// Whether it is among the nine thousand most common words.
bool is_everyday_word(std::string_view word);

/// All forms of an irregular verb or noun, such as "buy" and "bought". For any other word, the word alone.
std::vector<std::string_view> forms_of(std::string_view word);

}  // namespace engine::memory
