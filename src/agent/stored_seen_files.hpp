#pragma once

#include <map>
#include <vector>

#include "agent/turn.hpp"
#include "tools/seen_files.hpp"

namespace engine::agent {

/// The files that a turn's conversation has seen, kept in the brain. A sub-agent has its own, and goes by its
/// parent's for a file that it has not seen itself.
class StoredSeenFiles : public tools::SeenFiles {
 public:
  explicit StoredSeenFiles(Turn& turn) : turn_(turn) {}

  std::string version_of(const fs::path& path) override;
  void record(const fs::path& path, const std::string& version) override;
  void record_read(const fs::path& path, const std::string& version) override;

 private:
  void store(const std::string& digest, const std::string& version);

  Turn& turn_;
  /// The keys of the messages that lead up to one, by its key. One command may ask about many files.
  std::map<std::int64_t, std::vector<std::int64_t>> older_paths_;
};

}  // namespace engine::agent
