// The sources have been checked against their digests, so this trusts their structure.

#include "encoder/setup/convert.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include <fmt/format.h>

#include "base/bytes.hpp"
#include "base/json.hpp"
#include "encoder/model_file.hpp"
#include "encoder/setup/output_file.hpp"
#include "encoder/setup/quantise.hpp"
#include "encoder/setup/sources.hpp"

namespace engine::encoder {
namespace {

/// A safetensors file is the size of a JSON header, that header, and the tensors' bytes.
class Tensors {
 public:
  explicit Tensors(std::string_view file) {
    std::uint64_t header_size = 0;
    std::memcpy(&header_size, file.data(), sizeof header_size);
    header_ = parse_stored_json(file.substr(sizeof header_size, header_size));
    data_ = file.substr(sizeof header_size + header_size);
  }

  const float* operator[](const std::string& name) const {
    const auto start = header_.at(name).at("data_offsets").at(0).to_number<std::size_t>();
    return reinterpret_cast<const float*>(data_.data() + start);
  }

 private:
  json::value header_;
  std::string_view data_;
};

void fill(LayerNorm& norm, const Tensors& tensors, const std::string& name) {
  std::copy_n(tensors[name + ".LayerNorm.weight"], width, norm.gain.begin());
  std::copy_n(tensors[name + ".LayerNorm.bias"], width, norm.bias.begin());
}

/// The layers with these names take the same input, and become one that gives all their outputs.
template <std::size_t Inputs, std::size_t Outputs>
void fill(Linear<Inputs, Outputs>& linear, const Tensors& tensors, const std::vector<std::string>& names) {
  std::size_t output = 0;
  for (const std::string& name : names) {
    const float* weights = tensors[name + ".weight"];
    const float* bias = tensors[name + ".bias"];
    for (std::size_t row = 0; row < Outputs / names.size(); ++row, ++output) {
      const std::size_t column = output % panel_width;
      std::int8_t* first = &linear.weights[((output - column) * Inputs) + (2 * column)];
      linear.scales[output] = quantise(weights + (row * Inputs), Inputs, first, 2 * panel_width);
      linear.bias[output] = bias[row];
    }
  }
}

void fill(Layer& layer, const Tensors& tensors, const std::string& name) {
  const std::string attention = name + ".attention.self";
  fill(layer.query_key_value, tensors, {attention + ".query", attention + ".key", attention + ".value"});
  fill(layer.attention_output, tensors, {name + ".attention.output.dense"});
  fill(layer.attention_norm, tensors, name + ".attention.output");
  fill(layer.expansion, tensors, {name + ".intermediate.dense"});
  fill(layer.output, tensors, {name + ".output.dense"});
  fill(layer.output_norm, tensors, name + ".output");
}

void fill(Network& network, const Tensors& tensors) {
  const float* positions = tensors["embeddings.position_embeddings.weight"];
  const float* first_segment = tensors["embeddings.token_type_embeddings.weight"];
  for (std::size_t at = 0; at < network.positions.size(); ++at) {
    network.positions[at] = positions[at] + first_segment[at % width];
  }
  fill(network.embedding_norm, tensors, "embeddings");
  for (std::size_t layer = 0; layer < layer_count; ++layer) {
    fill(network.layers[layer], tensors, fmt::format("encoder.layer.{}", layer));
  }
}

void fill(TokenizerTables& tables, const json::value& tokenizer) {
  // This is the trie's size in four bytes, the trie, and the replacements.
  const std::string rules =
      from_base64(tokenizer.at("normalizer").at("precompiled_charsmap").as_string()).value();
  std::memcpy(tables.rules.data(), &rules[4], sizeof tables.rules);
  rules.copy(tables.replacements.data(), tables.replacements.size(), 4 + sizeof tables.rules);

  const json::array& vocabulary = tokenizer.at("model").at("vocab").as_array();
  std::map<std::string_view, std::uint32_t> ids;
  for (std::uint32_t id = 0; id < vocabulary_size; ++id) {
    ids.emplace(vocabulary.at(id).at(0).as_string(), id);
  }
  std::size_t position = 0;
  std::uint32_t start = 0;
  for (const auto& [text, id] : ids) {
    const auto size = static_cast<std::uint32_t>(text.copy(&tables.piece_text.at(start), text.size()));
    tables.pieces[position++] = {vocabulary[id].at(1).to_number<double>(), start, size, id};
    start += size;
  }
}

/// In parts, so that they are never all in memory.
Result<> write_embeddings(OutputFile& file, const float* weights) {
  constexpr std::size_t tokens_per_part = 4096;
  std::vector<Checksummed<TokenEmbedding>> part;
  for (std::size_t first = 0; first < vocabulary_size; first += tokens_per_part) {
    part.resize(std::min(tokens_per_part, vocabulary_size - first));
    for (auto& embedding : part) {
      embedding.content.scale = quantise(weights, width, embedding.content.weights.data());
      embedding.seal();
      weights += width;
    }
    TRY(file.append({reinterpret_cast<const char*>(part.data()), std::span(part).size_bytes()}));
  }
  return {};
}

}  // namespace

Result<> convert(const fs::path& snapshot, const fs::path& target) {
  const Mapping tokenizer = TRY(open_source(snapshot, tokenizer_source));
  const Mapping weights = TRY(open_source(snapshot, weights_source));
  const Tensors tensors(weights.bytes());

  const Mapping memory = Mapping::of_zeros(sizeof(Checksummed<Network>));
  auto& network = memory.as<Checksummed<Network>>();
  fill(network.content, tensors);
  fill(network.content.tokenizer, parse_stored_json(tokenizer.bytes()));
  network.seal();

  OutputFile file = TRY(OutputFile::open(target));
  TRY(file.clear());
  TRY(file.append(memory.bytes()));
  TRY(write_embeddings(file, tensors["embeddings.word_embeddings.weight"]));
  return file.sync();
}

}  // namespace engine::encoder
