#pragma once

#include <cstddef>
#include <string_view>

namespace engine::sandbox::helper {

/// What `read-many` found at a path.
enum class BatchedKind : char {
  text = 't',
  wide_text = 'w',
  binary = 'b',
  too_large = 'l',
  unreadable = 'u'
};

/// `read-many LIMIT` takes paths that each end with a NUL. For each it prints a BatchedKind, a number, a line
/// break and that many bytes. Those are the whole of a `text` file, which is at most LIMIT bytes long, and
/// nothing for the other kinds. No symbolic link is followed.
void print_files(std::string_view paths, std::size_t limit);

}  // namespace engine::sandbox::helper
