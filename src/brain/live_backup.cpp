#include <system_error>

#include <fcntl.h>

#include "brain/backup.hpp"

namespace engine::brain {
namespace {

/// Beside the brain, since the folder for temporary files is often small or in RAM.
fs::path draft_of(const Brain& brain) {
  return brain.file().string() + ".backup-draft";
}

}  // namespace

Async<LiveBackup> take_live_backup(Brain& brain) {
  co_return co_await brain.read([&brain](Database& reader) {
    const std::unique_ptr<Brain, void (*)(const Brain*)> remove_on_exit(
        &brain, [](const Brain* copied) { remove_backup_draft(*copied); });
    const fs::path draft = draft_of(brain);
    copy_brain(reader, draft);
    LiveBackup backup{FileDescriptor(::open(draft.c_str(), O_RDONLY | O_CLOEXEC))};
    if (!backup.file.is_open()) {
      throw StorageError(std::generic_category().message(errno));
    }
    backup.size = fs::file_size(draft);
    return backup;
  });
}

void remove_backup_draft(const Brain& brain) {
  std::error_code ignored;
  fs::remove(draft_of(brain), ignored);
  fs::remove(draft_of(brain).string() + "-journal", ignored);
}

}  // namespace engine::brain
