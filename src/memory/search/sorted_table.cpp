#include "memory/search/sorted_table.hpp"

#include <cstring>

namespace engine::memory {
namespace {

// Each separator is looked for by itself, since find_first_of and find_last_of take a call for every byte.

std::string_view entry_at(std::string_view table, std::size_t start, std::string_view separators) {
  std::string_view entry = table.substr(start);
  for (const char separator : separators) {
    entry = entry.substr(0, entry.find(separator));
  }
  return entry;
}

std::size_t start_of_last_entry(std::string_view table, std::string_view separators) {
  const char* start = table.data();
  for (const char separator : separators) {
    if (const void* found = memrchr(start, separator, static_cast<std::size_t>(table.end() - start))) {
      start = static_cast<const char*>(found) + 1;
    }
  }
  return static_cast<std::size_t>(start - table.data());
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
