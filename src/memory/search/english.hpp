#pragma once

// What search knows of English beyond stemming. Other languages rely on rarity and on word beginnings.

#include <string_view>
#include <vector>

namespace engine::memory {

bool is_stop_word(std::string_view word);

/// All forms of an irregular verb or noun, such as "buy" and "bought". For any other word, the word alone.
std::vector<std::string_view> forms_of(std::string_view word);

}  // namespace engine::memory
