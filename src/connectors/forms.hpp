#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace engine::connectors {

using FormFields = std::vector<std::pair<std::string, std::string>>;

std::string percent_encode(std::string_view text);
/// As application/x-www-form-urlencoded. Fields with an empty value are left out.
std::string encode_form(const FormFields& fields);
FormFields decode_form(std::string_view text);

}  // namespace engine::connectors
