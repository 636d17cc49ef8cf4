#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "base/async.hpp"
#include "base/files.hpp"

namespace engine::memory {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using OpenFile = std::unique_ptr<std::FILE, CloseFile>;

struct DraftFile {
  fs::path path;
  OpenFile file;
};

/// A new file in `folder`, for its owner alone, open for writing and reading.
Result<DraftFile> create_draft_file(const fs::path& folder);

/// The next part of the file, or "" at its end.
Async<Result<std::string>> read_chunk(std::FILE* file);

/// From errno, as in "cannot write the bundle: No space left on device".
std::unexpected<Error> bundle_file_failure(std::string_view verb);

}  // namespace engine::memory
