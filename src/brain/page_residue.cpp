#include "brain/page_residue.hpp"

#include <sqlite3.h>

namespace engine::brain {
namespace {

/// Other pages begin with a page number. Below this many pages, its first byte is never a b-tree page's type.
constexpr std::int64_t max_pages = std::int64_t{2} << 24U;

void check(int status) {
  if (status != SQLITE_OK) {
    throw StorageError(sqlite3_errstr(status));
  }
}

std::size_t two_bytes_at(std::string_view page, std::size_t offset) {
  return static_cast<std::size_t>(static_cast<unsigned char>(page[offset])) << 8U |
         static_cast<unsigned char>(page[offset + 1]);
}

/// The bytes between a b-tree page's cell pointers and its cells. Empty for any other page.
std::string_view unallocated_part(std::string_view page) {
  const bool is_interior = page[0] == 0x02 || page[0] == 0x05;
  const bool is_leaf = page[0] == 0x0A || page[0] == 0x0D;
  const std::size_t begin = (is_leaf ? 8 : 12) + 2 * two_bytes_at(page, 3);
  const std::size_t end = two_bytes_at(page, 5);
  return (is_interior || is_leaf) && begin < end && end <= page.size() ? page.substr(begin, end - begin) : "";
}

/// Goes through the connection's own file, since closing a second descriptor would drop SQLite's locks.
class PageFile {
 public:
  explicit PageFile(Database& database)
      : page_(static_cast<std::size_t>(database.query_integer("PRAGMA page_size").value()), '\0') {
    // With auto_vacuum, which the Engine never sets, there are pages of yet another kind.
    const bool has_known_pages = database.query_integer("PRAGMA auto_vacuum") == 0;
    check(sqlite3_file_control(database.handle(), "main", SQLITE_FCNTL_FILE_POINTER,
                               static_cast<void*>(&file_)));
    sqlite3_int64 bytes = 0;
    check(file_->pMethods->xFileSize(file_, &bytes));
    const std::int64_t pages = bytes / std::ssize(page_);
    page_count_ = has_known_pages && pages < max_pages ? pages : 0;
  }

  [[nodiscard]] std::int64_t page_count() const { return page_count_; }

  /// It is valid until the next call.
  std::string_view residue_of(std::int64_t number) {
    check(file_->pMethods->xRead(file_, page_.data(), static_cast<int>(page_.size()), offset_of(number)));
    const std::string_view part = unallocated_part(page_);
    return part.find_first_not_of('\0') == std::string_view::npos ? "" : part;
  }

  /// No byte in use changes, so neither a reader nor a crash is a danger.
  void wipe(std::int64_t number) {
    if (const std::string_view residue = number <= page_count_ ? residue_of(number) : ""; !residue.empty()) {
      page_.replace(static_cast<std::size_t>(residue.data() - page_.data()), residue.size(), residue.size(),
                    '\0');
      check(file_->pMethods->xWrite(file_, page_.data(), static_cast<int>(page_.size()), offset_of(number)));
    }
  }

  void sync() { check(file_->pMethods->xSync(file_, SQLITE_SYNC_NORMAL)); }

 private:
  [[nodiscard]] std::int64_t offset_of(std::int64_t number) const { return (number - 1) * std::ssize(page_); }

  sqlite3_file* file_ = nullptr;
  std::string page_;
  std::int64_t page_count_ = 0;
};

}  // namespace

std::vector<std::int64_t> pages_with_residue(Database& database) {
  PageFile file(database);
  std::vector<std::int64_t> pages;
  // The first page holds the file's header and the schema.
  for (std::int64_t number = 2; number <= file.page_count(); ++number) {
    if (!file.residue_of(number).empty()) {
      pages.push_back(number);
    }
  }
  return pages;
}

void wipe_residue(Database& database, std::span<const std::int64_t> pages) {
  PageFile file(database);
  for (const std::int64_t number : pages) {
    file.wipe(number);
  }
  file.sync();
  // A cached page still has its residue, which its next change would write back.
  check(sqlite3_db_release_memory(database.handle()));
}

}  // namespace engine::brain
