#pragma once

#include <functional>
#include <memory>
#include <span>

#include "brain/database.hpp"
#include "file_search/passages.hpp"
#include "memory/search/keyword_index.hpp"

namespace engine::file_search {

/// A passage's key is its file's id times this, plus its position in the file.
inline constexpr std::int64_t keys_per_file = 1 << 16;

/// What the index knows of one version of a file.
struct IndexEntry {
  /// 0 if the file is not in the index. No id is used twice.
  std::int64_t id = 0;
  std::int64_t stamp = 0;
  std::int64_t passages = 0;
  std::int64_t words = 0;
  bool is_embedded = false;
  /// Why its text, or a part of it, is missing.
  std::string problem;

  [[nodiscard]] memory::ItemKey first_key() const { return id * keys_per_file; }
  [[nodiscard]] memory::ItemKey last_key() const { return first_key() + keys_per_file - 1; }
};

struct FileText {
  std::vector<Passage> passages;
  std::string problem;
  /// The problem can go away without a change to the file.
  bool may_pass = false;
};

/// The passages of every task's files, by absolute path. They are derived data, so they have a SQLite file of
/// their own, which no backup holds and which can be deleted at any time. Use it on one thread.
class Index {
 public:
  /// Makes nothing until it is used.
  explicit Index(fs::path folder) : folder_(std::move(folder)) {}

  [[nodiscard]] bool exists() const;
  /// Whether it can take this much more text and still leave the disk's margins free.
  [[nodiscard]] bool has_room_for(std::int64_t bytes) const;
  brain::Database& database();
  void erase();

  /// Visits the file at `top`, or those below it, in the order of their bytes.
  void for_each_file(std::string_view top, const std::function<void(std::string_view, IndexEntry)>& visit);
  /// Replaces any earlier version.
  IndexEntry store(std::string_view path, std::int64_t stamp, FileText text);
  /// For files whose text must not stay on the disk. A purge is then due.
  void remove(std::span<const std::string> paths);

  /// In the order of their keys.
  std::vector<memory::Posting> postings(std::string_view expression);
  Passage passage(memory::ItemKey key);

  /// Does a short part of overwriting what removed files have left. False once nothing is left to do.
  bool continue_purge();

 private:
  void open();
  void drop_passages_of(std::string_view path);
  void finish_purge();

  fs::path folder_;
  std::unique_ptr<brain::Database> database_;
  bool is_merging_ = false;
};

}  // namespace engine::file_search
