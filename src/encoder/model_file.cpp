#include "encoder/model_file.hpp"

#include <fmt/format.h>
#include <zlib.h>

namespace engine::encoder {
namespace {

static_assert(sizeof(ModelContents) == 126'658'552, "a new layout needs a new model_file_name");

std::unexpected<Error> damaged(const fs::path& path, std::string_view sign = "a checksum does not match") {
  return fail(ErrorCode::unavailable, fmt::format("{} is damaged: {}", path.string(), sign));
}

}  // namespace

template <class Content>
std::uint32_t Checksummed<Content>::computed() const {
  return static_cast<std::uint32_t>(crc32(0, reinterpret_cast<const Bytef*>(&content), sizeof content));
}
template struct Checksummed<Network>;
template struct Checksummed<TokenEmbedding>;

Result<ModelFile> ModelFile::open(const fs::path& folder) {
  const fs::path path = folder / model_file_name;
  ModelFile file(path, TRY(Mapping::of_file(path)));
  if (const std::size_t size = file.mapping_.bytes().size(); size != sizeof(ModelContents)) {
    return damaged(path, fmt::format("it has {} bytes instead of {}", size, sizeof(ModelContents)));
  }
  if (!file.contents().network.is_intact()) {
    return damaged(path);
  }
  return file;
}

Result<const TokenEmbedding*> ModelFile::embedding(std::uint32_t token) const {
  if (token >= vocabulary_size || !contents().embeddings[token].is_intact()) {
    return damaged(path_);
  }
  return &contents().embeddings[token].content;
}

Result<> ModelFile::verify() const {
  for (const auto& embedding : contents().embeddings) {
    if (!embedding.is_intact()) {
      return damaged(path_);
    }
  }
  return {};
}

}  // namespace engine::encoder
