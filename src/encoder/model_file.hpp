#pragma once

// The one file that the encoder runs from. It is these structs as they lie in memory, so using it takes no
// parsing and no private copy. Any change to them needs a new `model_file_name`.

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "encoder/mapping.hpp"
#include "encoder/shape.hpp"

namespace engine::encoder {

inline constexpr std::string_view model_name = "paraphrase-multilingual-MiniLM-L12-v2";
inline constexpr std::string_view model_file_name = "paraphrase-multilingual-MiniLM-L12-v2.v1.bin";

static_assert(std::endian::native == std::endian::little);

struct LayerNorm {
  std::array<float, width> gain;
  std::array<float, width> bias;
};

template <std::size_t Inputs, std::size_t Outputs>
struct Linear {
  std::array<float, Outputs> scales;
  std::array<float, Outputs> bias;
  /// In panels: see `panel_width`.
  std::array<std::int8_t, Inputs * Outputs> weights;
};

struct Layer {
  Linear<width, 3 * width> query_key_value;
  Linear<width, width> attention_output;
  LayerNorm attention_norm;
  Linear<width, inner_width> expansion;
  Linear<inner_width, width> output;
  LayerNorm output_norm;
};

/// The text that a token stands for.
struct Piece {
  /// Its log probability.
  double score;
  /// Its place in `piece_text`.
  std::uint32_t start;
  std::uint32_t size : 8;
  std::uint32_t id : 24;
};

struct TokenizerTables {
  /// In the order of their text.
  std::array<Piece, vocabulary_size> pieces;
  /// SentencePiece's normalisation rules: a double-array trie, whose values are places in `replacements`.
  std::array<std::uint32_t, 44'288> rules;
  /// Each ends in a zero byte.
  std::array<char, 60'383> replacements;
  std::array<char, 2'581'345> piece_text;
};

/// What every text needs. It is checked whole when the file is opened.
struct Network {
  /// The embedding of each position, with that of the first segment added.
  std::array<float, max_window_tokens * width> positions;
  LayerNorm embedding_norm;
  std::array<Layer, layer_count> layers;
  TokenizerTables tokenizer;
};

struct TokenEmbedding {
  float scale;
  std::array<std::int8_t, width> weights;
};

template <class Content>
struct Checksummed {
  Content content;
  std::uint32_t checksum;

  void seal() { checksum = computed(); }
  [[nodiscard]] bool is_intact() const { return checksum == computed(); }

 private:
  [[nodiscard]] std::uint32_t computed() const;
};

struct ModelContents {
  Checksummed<Network> network;
  /// These are most of the file, and one person's texts need few of them. Each is read and checked on use.
  std::array<Checksummed<TokenEmbedding>, vocabulary_size> embeddings;
};

/// The file, mapped read-only. Any thread may use it.
class ModelFile {
 public:
  /// A missing file is `not_found`.
  static Result<ModelFile> open(const fs::path& folder);

  [[nodiscard]] const Network& network() const { return contents().network.content; }
  [[nodiscard]] Result<const TokenEmbedding*> embedding(std::uint32_t token) const;
  /// Once it has, it must be opened again.
  [[nodiscard]] bool has_changed() const { return mapping_.has_changed(); }
  /// Checks every embedding too.
  [[nodiscard]] Result<> verify() const;

 private:
  ModelFile(fs::path path, Mapping mapping) : path_(std::move(path)), mapping_(std::move(mapping)) {}

  [[nodiscard]] const ModelContents& contents() const { return mapping_.as<const ModelContents>(); }

  fs::path path_;
  Mapping mapping_;
};

}  // namespace engine::encoder
