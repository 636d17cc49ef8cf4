#include "memory/search/sorted_table.hpp"

namespace engine::memory {
namespace {

// Entries are a few bytes long, so plain loops are quicker here than calls of the library.

bool is_separator(char byte, std::string_view separators) {
  return byte == separators.front() || byte == separators.back();
}

std::string_view entry_at(std::string_view table, std::size_t start, std::string_view separators) {
  std::size_t end = start;
  while (end < table.size() && !is_separator(table[end], separators)) {
    ++end;
  }
  return table.substr(start, end - start);
}

std::size_t lower_bound(std::string_view table, std::string_view key, std::string_view separators) {
  std::size_t low = 0;
  for (std::size_t high = table.size(); low < high;) {
    std::size_t start = low + (high - low) / 2;
    while (start > low && !is_separator(table[start - 1], separators)) {
      --start;
    }
    const std::string_view entry = entry_at(table, start, separators);
    if (entry < key) {
      low = start + entry.size() + 1;
    } else {
      high = start;
    }
  }
  return low;
}

}  // namespace

std::vector<std::string_view> entries_starting(std::string_view table, std::string_view prefix,
                                               std::string_view separators) {
  std::vector<std::string_view> entries;
  for (std::size_t start = lower_bound(table, prefix, separators);
       start < table.size() && table.substr(start).starts_with(prefix); start += entries.back().size() + 1) {
    entries.push_back(entry_at(table, start, separators));
  }
  return entries;
}

std::string_view first_entry_from(std::string_view table, std::string_view key, std::string_view separators) {
  const std::size_t start = lower_bound(table, key, separators);
  return start < table.size() ? entry_at(table, start, separators) : "";
}

}  // namespace engine::memory
