// The newer interface would link most of OpenSSL into the helper.
#define OPENSSL_API_COMPAT 10101

#include "sandbox/helper/git/approved_hooks.hpp"

#include <array>
#include <ranges>

#include <openssl/sha.h>
#include <unistd.h>

#include "sandbox/helper/system.hpp"

namespace engine::sandbox::helper::git {
namespace {

bool has_execute_bit(const GuardedFile& file) {
  return (file.mode & (S_IXUSR | S_IXGRP | S_IXOTH)) != 0;
}

std::string digest_of(const fs::path& path, const GuardedFile& file, bool as_executable) {
  const std::string kind = std::to_string(file.mode & S_IFMT) + (as_executable ? "x" : "-");
  const std::string text = kind + path.native() + '\0' + file.content;
  SHA256_CTX hash{};
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256_Init(&hash);
  SHA256_Update(&hash, text.data(), text.size());
  SHA256_Final(digest.data(), &hash);
  constexpr std::string_view digits = "0123456789abcdef";
  std::string hex;
  for (const unsigned byte : digest) {
    hex += {digits[byte >> 4U], digits[byte & 15U]};
  }
  return hex;
}

}  // namespace

void ApprovedHooks::add(const fs::path& path, const GuardedFile& file) {
  if (!file.is_whole || contains(path, file)) {
    return;
  }
  const std::string digest = digest_of(path, file, has_execute_bit(file));
  digests_.insert(digest);
  // The first line feed ends a line that a full disk has cut short.
  write_to(file_, "\n" + digest + "\n");
}

bool ApprovedHooks::contains(const fs::path& path, const GuardedFile& file) {
  read_new_lines();
  // A file may lose its right to be executed, but not gain it.
  return file.is_whole && (digests_.contains(digest_of(path, file, true)) ||
                           (!has_execute_bit(file) && digests_.contains(digest_of(path, file, false))));
}

void ApprovedHooks::read_new_lines() {
  struct stat facts{};
  if (fstat(file_, &facts) != 0 || facts.st_size <= bytes_read_) {
    return;
  }
  std::string text(static_cast<std::size_t>(facts.st_size - bytes_read_), '\0');
  if (pread(file_, text.data(), text.size(), bytes_read_) != std::ssize(text)) {
    return;
  }
  text.resize(text.rfind('\n') + 1);
  bytes_read_ += std::ssize(text);
  for (const auto line : std::views::split(text, '\n')) {
    digests_.emplace(line.begin(), line.end());
  }
}

}  // namespace engine::sandbox::helper::git
