#pragma once

#include <algorithm>
#include <string_view>

#include "base/text.hpp"

namespace engine::permissions::shell {

/// The cell of a rule table: names separated by spaces, in which `*` stands for any text.
using NameList = std::string_view;

/// Whether `test` holds for one of the names.
template <class Test>
bool any_name(NameList names, const Test& test, char separator = ' ') {
  while (!names.empty()) {
    const std::size_t end = std::min(names.find(separator), names.size());
    if (end > 0 && test(names.substr(0, end))) {
      return true;
    }
    names.remove_prefix(std::min(end + 1, names.size()));
  }
  return false;
}

bool listed(NameList names, std::string_view name, char separator = ' ');

/// The first row of `table` whose `programs` lists `program`, or null.
template <class Row, std::size_t size>
const Row* row_for(const Row (&table)[size], std::string_view program) {
  const Row* row =
      std::ranges::find_if(table, [&](const Row& each) { return listed(each.programs, program); });
  return row == std::end(table) ? nullptr : row;
}

}  // namespace engine::permissions::shell
