#include "memory/search/sorted_table.hpp"

namespace engine::memory {
namespace {

std::string_view entry_at(std::string_view table, std::size_t start, std::string_view separators) {
  const std::size_t end =
      separators.size() == 1 ? table.find(separators[0], start) : table.find_first_of(separators, start);
  return table.substr(start, end - start);
}

/// Looking for one character is many times quicker than looking for any of a set.
std::size_t start_of_last_entry(std::string_view table, std::string_view separators) {
  return (separators.size() == 1 ? table.rfind(separators[0]) : table.find_last_of(separators)) + 1;
}

std::size_t lower_bound(std::string_view table, std::string_view key, std::string_view separators) {
  std::size_t low = 0;
  for (std::size_t high = table.size(); low < high;) {
    const std::size_t middle = low + (high - low) / 2;
    const std::size_t start = start_of_last_entry(table.substr(0, middle), separators);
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
