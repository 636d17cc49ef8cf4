#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/files.hpp"

namespace engine::encoder {

/// Memory that comes straight from the kernel, and goes back to it on destruction. The heap would keep it.
class Mapping {
 public:
  /// Read-only, so every process that maps the file shares its pages.
  static Result<Mapping> of_file(const fs::path& path);
  /// Only the pages that are touched take room. Throws std::bad_alloc.
  static Mapping of_zeros(std::size_t size);

  [[nodiscard]] std::string_view bytes() const { return {memory_.get(), memory_.get_deleter().size}; }
  /// Whether the file has been written to since it was mapped. Reading what was cut off would end the
  /// process.
  [[nodiscard]] bool has_changed() const;
  template <class T>
  [[nodiscard]] T& as() const {
    return *reinterpret_cast<T*>(memory_.get());
  }

 private:
  struct Unmap {
    std::size_t size;
    void operator()(char* address) const;
  };

  Mapping(void* address, std::size_t size) : memory_(static_cast<char*>(address), Unmap{size}) {}

  std::unique_ptr<char, Unmap> memory_;
  FileDescriptor file_;
  std::int64_t modified_at_ = 0;
};

/// "cannot ACTION PATH", and what `errno` says.
std::unexpected<Error> file_failure(std::string_view action, const fs::path& path);

}  // namespace engine::encoder
