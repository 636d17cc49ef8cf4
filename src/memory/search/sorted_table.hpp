#pragma once

// The word lists in data/ are sorted by their bytes, and are searched where they lie in the program. They
// take no time to load, and no memory of the process's own.

#include <string_view>
#include <vector>

namespace engine::memory {

/// The entries of `table` that start with `prefix`. Each ends with a separator, of which there are one or
/// two.
std::vector<std::string_view> entries_starting(std::string_view table, std::string_view prefix,
                                               std::string_view separators = "\n");

/// The first entry that does not sort before `key`, or nothing at the end of the table.
std::string_view first_entry_from(std::string_view table, std::string_view key,
                                  std::string_view separators = "\n");

}  // namespace engine::memory
