#include "permissions/shell/name_list.hpp"

namespace engine::permissions::shell {

bool listed(NameList names, std::string_view name, char separator) {
  if (!names.contains('*') && !names.contains(name)) {
    return false;
  }
  const auto fits = [&](std::string_view each) {
    return each.contains('*') ? matches_pattern(each, name) : each == name;
  };
  return any_name(names, fits, separator);
}

}  // namespace engine::permissions::shell
