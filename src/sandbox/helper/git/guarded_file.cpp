#include "sandbox/helper/git/guarded_file.hpp"

#include "sandbox/helper/copies/descriptor.hpp"
#include "sandbox/helper/system.hpp"

namespace engine::sandbox::helper::git {
namespace {

constexpr mode_t executable = S_IXUSR | S_IXGRP | S_IXOTH;

/// A command may have made the folder read-only.
Descriptor open_folder_of(const fs::path& path) {
  const fs::path folder = path.parent_path();
  if (struct stat facts{}; access(folder.c_str(), W_OK) != 0) {
    const Descriptor opened = open_exactly(folder, O_RDONLY | O_DIRECTORY);
    if (fstat(opened.get(), &facts) == 0) {
      fchmod(opened.get(), facts.st_mode | S_IRWXU);
    }
  }
  return open_exactly(folder, O_PATH | O_DIRECTORY);
}

}  // namespace

bool GuardedFile::is_same_as(const GuardedFile& earlier) const {
  const bool has_gained_rights = (mode & executable & ~earlier.mode) != 0;
  return (mode & S_IFMT) == (earlier.mode & S_IFMT) && content == earlier.content && !has_gained_rights &&
         is_whole == earlier.is_whole;
}

GuardedFile read_guarded_file(const fs::path& path) {
  struct stat facts{};
  if (lstat(path.c_str(), &facts) != 0 || S_ISDIR(facts.st_mode)) {
    return {};
  }
  std::error_code gone;
  GuardedFile file{.mode = facts.st_mode, .inode = facts.st_ino, .names = facts.st_nlink};
  file.content = file.is_link() ? fs::read_symlink(path, gone).native() : content_of(path);
  if (file.is_regular() && std::ssize(file.content) < facts.st_size) {
    // The time then stands for the part that was not read.
    file.is_whole = false;
    file.content += std::to_string(facts.st_ctim.tv_sec) + "." + std::to_string(facts.st_ctim.tv_nsec);
  }
  return file;
}

bool put_file(const fs::path& path, const GuardedFile& file) {
  const Descriptor folder = open_folder_of(path);
  const fs::path draft = unapproved_name_for(path.native() + ".draft").filename();
  bool is_made = false;
  if (file.is_link()) {
    is_made = symlinkat(file.content.c_str(), folder.get(), draft.c_str()) == 0;
  } else if (file.is_regular() && file.is_whole) {
    const Descriptor made(openat(folder.get(), draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    is_made = made.is_open() && write_to(made.get(), file.content) &&
              fchmod(made.get(), file.mode & ALLPERMS) == 0 && fsync(made.get()) == 0;
  }
  if (is_made && renameat(folder.get(), draft.c_str(), folder.get(), path.filename().c_str()) == 0) {
    return true;
  }
  unlinkat(folder.get(), draft.c_str(), 0);
  return false;
}

fs::path unapproved_name_for(const fs::path& path) {
  std::string name = path.native() + std::string(unapproved_suffix);
  struct stat facts{};
  for (int number = 2; lstat(name.c_str(), &facts) == 0; ++number) {
    name = path.native() + "." + std::to_string(number) + std::string(unapproved_suffix);
  }
  return name;
}

bool move_aside(const fs::path& path, const fs::path& new_path) {
  const Descriptor folder = open_folder_of(path);
  if (renameat(folder.get(), path.filename().c_str(), folder.get(), new_path.filename().c_str()) != 0) {
    return false;
  }
  const GuardedFile moved = read_guarded_file(new_path);
  if (moved.is_link() || moved.names > 1) {
    // Its mode belongs to another file too.
    put_file(new_path, {.mode = S_IFREG | S_IRUSR | S_IWUSR, .content = moved.content});
  } else {
    fchmod(open_exactly(new_path, O_RDONLY | O_NONBLOCK).get(), moved.mode & ALLPERMS & ~executable);
  }
  return true;
}

}  // namespace engine::sandbox::helper::git
