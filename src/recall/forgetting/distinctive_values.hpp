#pragma once

// A distinctive value identifies a statement by itself, so that finding it elsewhere is no coincidence: a
// code, a name or a rare word. An everyday word or a small number never is one.

#include <string_view>
#include <vector>

namespace engine::recall {

/// The distinctive values of a text, in order.
std::vector<std::string_view> distinctive_values(std::string_view text);

/// For what is known to be a value, such as a fact's or a person's name.
bool is_distinctive(std::string_view value);

}  // namespace engine::recall
