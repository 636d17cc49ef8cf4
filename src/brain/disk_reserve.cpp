#include "brain/disk_reserve.hpp"

#include <thread>

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include "base/disk_space.hpp"

namespace engine::brain {
namespace {

constexpr std::uint64_t mebibyte = 1U << 20U;
constexpr std::uint64_t min_reserve = 4 * mebibyte;
constexpr std::uint64_t max_reserve = 256 * mebibyte;
constexpr std::uint64_t draw_bytes = 128U << 10U;
/// Enough for turns to go on in the pages that a deletion has freed.
constexpr std::uint64_t working_space = mebibyte;

std::uint64_t size_of(const fs::path& file) {
  std::error_code absent;
  const std::uint64_t size = fs::file_size(file, absent);
  return absent ? 0 : size;
}

}  // namespace

/// SQLite's default VFS, with a different `xWrite` for the brain and its log.
class DiskReserve::Vfs {
 public:
  explicit Vfs(DiskReserve& reserve) : reserve_(reserve), real_(sqlite3_vfs_find(nullptr)), own_(*real_) {
    own_.zName = "reserve";
    own_.szOsFile += sizeof(Extra);
    own_.xOpen = open_file;
    instance = this;
    sqlite3_vfs_register(&own_, 1);
  }
  Vfs(const Vfs&) = delete;
  Vfs& operator=(const Vfs&) = delete;
  ~Vfs() {
    sqlite3_vfs_unregister(&own_);
    sqlite3_vfs_register(real_, 1);
  }

 private:
  /// Follows the real VFS's own data in each open file.
  struct Extra {
    const sqlite3_io_methods* real;
    sqlite3_io_methods methods;
  };

  static Extra& extra_of(sqlite3_file* file) {
    return *reinterpret_cast<Extra*>(reinterpret_cast<char*>(file) + instance->real_->szOsFile);
  }

  static int open_file(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* file, int flags, int* granted) {
    const int status = instance->real_->xOpen(instance->real_, name, file, flags, granted);
    const std::string& brain = instance->reserve_.brain_.native();
    if (status == SQLITE_OK && name != nullptr && (name == brain || name == brain + "-wal")) {
      Extra& extra = extra_of(file) = {file->pMethods, *file->pMethods};
      extra.methods.xWrite = write_file;
      file->pMethods = &extra.methods;
    }
    return status;
  }

  static int write_file(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
    // A worker writes only to copy the log. What it fails to copy, the event loop copies.
    if (std::this_thread::get_id() != instance->loop_thread_) {
      return extra_of(file).real->xWrite(file, bytes, size, offset);
    }
    int status = SQLITE_OK;
    do {
      status = extra_of(file).real->xWrite(file, bytes, size, offset);
    } while (status == SQLITE_FULL && instance->reserve_.draw());
    instance->reserve_.count_written(static_cast<std::uint64_t>(size));
    return status;
  }

  /// The real VFS's other methods need `pAppData` for themselves.
  static inline Vfs* instance = nullptr;
  DiskReserve& reserve_;
  sqlite3_vfs* real_;
  sqlite3_vfs own_;
  std::thread::id loop_thread_ = std::this_thread::get_id();
};

DiskReserve::DiskReserve(const Executor& executor, const fs::path& brain)
    : brain_(brain), file_(brain.native() + "-reserve"), refill_(executor), full_size_(size()) {
  std::error_code unreachable;
  // SQLite gives a VFS the name with its links resolved.
  brain_ = fs::weakly_canonical(brain, unreachable);
  vfs_ = std::make_unique<Vfs>(*this);
  // Opening the brain makes an index of its log, which does not go through `xWrite`.
  if (disk_space(file_.c_str()).available < draw_bytes) {
    shrink_to(full_size_ - std::min(full_size_, draw_bytes));
  }
}

DiskReserve::~DiskReserve() = default;

void DiskReserve::start(const SpaceReclaimer& reclaimer) {
  reclaimer_ = &reclaimer;
  refill();
}

std::shared_ptr<void> DiskReserve::open_for_deleting() {
  ++deletions_;
  // A deletion also rewrites other files, such as the checkpoints, whose writes cannot use the reserve.
  if (disk_space(file_.c_str()).is_low()) {
    shrink_to(size() / 2);
  }
  return {this, [](DiskReserve* self) {
            --self->deletions_;
            self->refill();
          }};
}

bool DiskReserve::draw() {
  if (deletions_ == 0 && reclaimer_ != nullptr && !reclaimer_->can_reclaim_space()) {
    return false;
  }
  refill_.set({}, [this] { refill(); });
  const std::uint64_t kept = deletions_ > 0 ? 0 : full_size_ / 2;
  return shrink_to(std::max(size(), kept + draw_bytes) - draw_bytes);
}

void DiskReserve::count_written(std::uint64_t bytes) {
  written_since_refill_ += bytes;
  if (written_since_refill_ >= mebibyte) {
    written_since_refill_ = 0;
    refill_.set({}, [this] { refill(); });
  }
}

std::uint64_t DiskReserve::size() const {
  return size_of(file_);
}

bool DiskReserve::shrink_to(std::uint64_t bytes) {
  return bytes < size() && truncate(file_.c_str(), static_cast<off_t>(bytes)) == 0;
}

void DiskReserve::refill() {
  if (reclaimer_ == nullptr || deletions_ > 0) {
    return;
  }
  const FileDescriptor file(open(file_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  const DiskSpace space = disk_space(file_.c_str());
  const std::uint64_t usable = size() + space.available;
  // Erasing overwrites each page, through the log, so it needs as much space as it frees.
  const std::uint64_t wanted = std::min(
      {min_reserve + size_of(brain_) / mebibyte * mebibyte, max_reserve, space.total / 4, usable / 2});
  const std::uint64_t repaid = std::min(full_size_, usable - std::min(usable, working_space));
  if (const std::uint64_t target = std::max(wanted, repaid); target > size()) {
    fallocate(file.get(), 0, 0, static_cast<off_t>(target));
  }
  full_size_ = std::max(full_size_, size());
  is_disk_low_ = disk_space(file_.c_str()).is_low();
}

}  // namespace engine::brain
