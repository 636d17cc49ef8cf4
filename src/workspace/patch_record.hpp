#pragma once

// What `engine-checkpoint diff` tells the Engine about one file.

#include <string>
#include <string_view>

#include "sandbox/writes/file_state.hpp"

namespace engine::workspace {

struct PatchRecord {
  enum class Kind : char {
    own = 'o',
    /// It includes someone else's change, made between two of the writer's own and on the same lines.
    mixed = 'm',
    // These have no patch.
    too_large = 'b',
    no_copy = 'n',
  };

  std::string path;
  Kind kind = Kind::own;
  /// Empty if git sees no difference.
  std::string patch;
  /// What a binary patch encodes, so that it can be searched for secrets.
  std::string binary_content;
};

inline void put_record(std::string& fields, const PatchRecord& record) {
  sandbox::put_field(fields, record.path);
  fields.push_back(static_cast<char>(record.kind));
  for (const std::string* bytes : {&record.patch, &record.binary_content}) {
    sandbox::put_field(fields, std::to_string(bytes->size()));
    fields += *bytes;
  }
}

/// Consumes what it reads.
inline PatchRecord take_record(std::string_view& fields) {
  PatchRecord record{.path = std::string(sandbox::take_field(fields))};
  record.kind = static_cast<PatchRecord::Kind>(fields.at(0));
  fields.remove_prefix(1);
  for (std::string* bytes : {&record.patch, &record.binary_content}) {
    const std::size_t size = std::stoull(std::string(sandbox::take_field(fields)));
    *bytes = fields.substr(0, size);
    fields.remove_prefix(bytes->size());
  }
  return record;
}

}  // namespace engine::workspace
