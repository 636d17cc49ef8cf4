// The newer interface would link most of OpenSSL into the helpers, and slow down every start.
#define OPENSSL_API_COMPAT 10101
#define ZLIB_CONST

#include "sandbox/helper/copies/copy_store.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include <openssl/sha.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/disk_space.hpp"
#include "sandbox/helper/copies/descriptor.hpp"
#include "sandbox/helper/copies/syncer.hpp"

namespace engine::sandbox::helper {
namespace {

using Buffer = std::array<char, 65536>;

std::string path_of(const std::string& id) {
  return "objects/" + id.substr(0, 2) + "/" + id.substr(std::min<std::size_t>(2, id.size()));
}

/// Gives the object's bytes to `consume` in parts, and returns its id.
std::string read_object(int file, std::uint64_t size, const std::function<void(std::string_view)>& consume) {
  SHA_CTX hash;
  SHA1_Init(&hash);
  const auto take = [&](std::string_view bytes) {
    SHA1_Update(&hash, bytes.data(), bytes.size());
    consume(bytes);
  };
  take("blob " + std::to_string(size) + '\0');
  Buffer buffer;
  for (std::uint64_t done = 0; done < size;) {
    const ssize_t count = pread(file, buffer.data(), std::min<std::uint64_t>(buffer.size(), size - done),
                                static_cast<off_t>(done));
    if (count <= 0) {
      return {};
    }
    take({buffer.data(), static_cast<std::size_t>(count)});
    done += static_cast<std::uint64_t>(count);
  }
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1_Final(digest.data(), &hash);
  constexpr std::string_view digits = "0123456789abcdef";
  std::string id;
  for (const unsigned byte : digest) {
    id += {digits[byte >> 4U], digits[byte & 15U]};
  }
  return id;
}

/// Writes a file in zlib's format. It does not compress, which would take ten times as long.
class ZlibWriter {
 public:
  explicit ZlibWriter(int file) : file_(file), is_ok_(deflateInit(&stream_, Z_NO_COMPRESSION) == Z_OK) {}
  ZlibWriter(const ZlibWriter&) = delete;
  ZlibWriter& operator=(const ZlibWriter&) = delete;
  ~ZlibWriter() { deflateEnd(&stream_); }

  /// False once anything has failed.
  bool add(std::string_view bytes, int flush) {
    stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream_.avail_in = static_cast<uInt>(bytes.size());
    Buffer buffer;
    for (stream_.avail_out = 0; is_ok_ && stream_.avail_out == 0;) {
      stream_.next_out = reinterpret_cast<Bytef*>(buffer.data());
      stream_.avail_out = buffer.size();
      deflate(&stream_, flush);
      const std::size_t size = buffer.size() - stream_.avail_out;
      is_ok_ = size == 0 || write(file_, buffer.data(), size) == static_cast<ssize_t>(size);
    }
    return is_ok_;
  }

 private:
  int file_;
  z_stream stream_{};
  bool is_ok_;
};

/// Nothing if the stream is cut short or fails its checksum.
std::optional<std::string> inflate_file(int file) {
  z_stream stream{};
  int status = inflateInit(&stream);
  std::string bytes;
  Buffer input;
  Buffer output;
  while (status == Z_OK) {
    if (stream.avail_in == 0) {
      stream.next_in = reinterpret_cast<const Bytef*>(input.data());
      stream.avail_in = static_cast<uInt>(std::max<ssize_t>(read(file, input.data(), input.size()), 0));
    }
    stream.next_out = reinterpret_cast<Bytef*>(output.data());
    stream.avail_out = output.size();
    status = inflate(&stream, Z_NO_FLUSH);
    bytes.append(output.data(), output.size() - stream.avail_out);
  }
  inflateEnd(&stream);
  return status == Z_STREAM_END ? std::optional(std::move(bytes)) : std::nullopt;
}

}  // namespace

std::string object_id_of(int file, std::uint64_t size) {
  return read_object(file, size, [](std::string_view /*bytes*/) {});
}

CopyStore::Lock::Lock(const CopyStore& store, int how) : folder_(store.folder_) {
  flock(folder_, how);
}

CopyStore::Lock::~Lock() {
  flock(folder_, LOCK_UN);
}

std::string CopyStore::add(int file, std::uint64_t size) {
  std::uint64_t random = 0;
  if (!has_room_for(size) || getrandom(&random, sizeof random, 0) <= 0) {
    return object_id_of(file, size);
  }
  const std::string draft = std::string(draft_prefix) + std::to_string(random);
  const Descriptor copy(openat(folder_, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400));
  ZlibWriter writer(copy.get());
  std::string id = read_object(file, size, [&](std::string_view bytes) { writer.add(bytes, Z_NO_FLUSH); });
  if (writer.add({}, Z_FINISH) && !id.empty() && !has(id)) {
    publish(draft, id);
    bytes_left_ -= size;
  } else {
    unlinkat(folder_, draft.c_str(), 0);
  }
  return id;
}

std::optional<std::string> CopyStore::read(const std::string& id) const {
  const Descriptor file(openat(folder_, path_of(id).c_str(), O_RDONLY | O_CLOEXEC));
  auto object = inflate_file(file.get());
  if (object) {
    object->erase(0, object->find('\0') + 1);
  }
  return object;
}

bool CopyStore::has(const std::string& id) const {
  // A power cut can leave a file empty.
  struct stat facts{};
  return fstatat(folder_, path_of(id).c_str(), &facts, 0) == 0 && S_ISREG(facts.st_mode) && facts.st_size > 0;
}

void CopyStore::sync() {
  Syncer syncer(unsynced_.size());
  for (const std::string& path : std::exchange(unsynced_, {})) {
    syncer.add(Descriptor(openat(folder_, path.c_str(), O_RDONLY | O_CLOEXEC)).get());
  }
  syncer.finish();
}

/// Copies never take the last of the disk, which the brain needs.
bool CopyStore::has_room_for(std::uint64_t size) const {
  const DiskSpace disk = disk_space(("/proc/self/fd/" + std::to_string(folder_)).c_str());
  return size <= bytes_left_ && size <= disk.available_for_checkpoints();
}

void CopyStore::publish(const std::string& draft, const std::string& id) {
  const std::string path = path_of(id);
  const std::string folder = path.substr(0, path.rfind('/'));
  mkdirat(folder_, "objects", 0700);
  mkdirat(folder_, folder.c_str(), 0700);
  if (renameat(folder_, draft.c_str(), folder_, path.c_str()) == 0) {
    unsynced_.insert(unsynced_.end(), {path, folder});
  } else {
    unlinkat(folder_, draft.c_str(), 0);
  }
}

}  // namespace engine::sandbox::helper
