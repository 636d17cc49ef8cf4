#include "encoder/text/tokenizer.hpp"

#include <algorithm>
#include <limits>
#include <span>

#include "security/code_points.hpp"

namespace engine::encoder {
namespace {

constexpr std::uint32_t unknown_token = 3;
/// Ten less than the rarest piece's.
constexpr double unknown_score = -20.3647518157959 - 10;
/// U+2581, which SentencePiece puts before each word.
constexpr std::string_view word_mark = "\u2581";

struct SpecialToken {
  std::string_view text;
  std::uint32_t id;
};
constexpr std::array<SpecialToken, 5> special_tokens{
    {{"<s>", start_token}, {"<pad>", 1}, {"</s>", end_token}, {"<unk>", unknown_token}, {"<mask>", 250'001}}};

/// Of `pieces`, which begin with the same `depth` bytes, those that go on with `byte`.
std::span<const Piece> narrow(const TokenizerTables& tables, std::span<const Piece> pieces, std::size_t depth,
                              unsigned char byte) {
  const auto next_byte = [&](const Piece& piece) -> int {
    return piece.size > depth ? static_cast<unsigned char>(tables.piece_text.at(piece.start + depth)) : -1;
  };
  return std::ranges::equal_range(pieces, int{byte}, {}, next_byte);
}

/// The last token of the likeliest way to spell a word up to some byte.
struct Step {
  double score = -std::numeric_limits<double>::infinity();
  std::size_t start = 0;
  std::uint32_t id = unknown_token;
};

/// The Viterbi algorithm. There is a step for each end that a token can have.
std::vector<Step> find_steps(const TokenizerTables& tables, std::string_view word) {
  std::vector<Step> steps(word.size() + 1);
  steps[0].score = 0;
  for (std::size_t start = 0; start < word.size();) {
    const auto offer = [&](std::size_t size, std::uint32_t id, double score) {
      if (Step& best = steps[start + size]; steps[start].score + score > best.score) {
        best = {steps[start].score + score, start, id};
      }
    };
    const std::size_t character_size = security::first_code_point(word.substr(start)).size;
    bool is_known = false;
    std::span<const Piece> pieces = tables.pieces;
    for (std::size_t size = 1; start + size <= word.size() && !pieces.empty(); ++size) {
      pieces = narrow(tables, pieces, size - 1, word[start + size - 1]);
      if (!pieces.empty() && pieces.front().size == size) {
        offer(size, pieces.front().id, pieces.front().score);
        is_known = is_known || size == character_size;
      }
    }
    if (!is_known) {
      offer(character_size, unknown_token, unknown_score);
    }
    start += character_size;
  }
  return steps;
}

void add_word(const TokenizerTables& tables, NormalisedWord word, std::vector<Token>& tokens) {
  const std::size_t begin = word.sources.front().begin;
  word.text.insert(0, word_mark);
  word.sources.insert(word.sources.begin(), word_mark.size(), {begin, begin});
  const std::vector<Step> steps = find_steps(tables, word.text);

  std::vector<Token> reversed;
  for (std::size_t end = word.text.size(); end > 0; end = steps[end].start) {
    const Token token{steps[end].id, {word.sources[steps[end].start].begin, word.sources[end - 1].end}};
    // Unknown characters in a row make one token.
    if (token.id == unknown_token && !reversed.empty() && reversed.back().id == unknown_token) {
      reversed.back().source.begin = token.source.begin;
    } else {
      reversed.push_back(token);
    }
  }
  tokens.insert(tokens.end(), reversed.rbegin(), reversed.rend());
}

}  // namespace

std::vector<Token> tokenize(const TokenizerTables& tables, std::string_view text) {
  std::vector<Token> tokens;
  std::size_t done = 0;
  const auto add_text_up_to = [&](std::size_t end) {
    for (NormalisedWord& word : normalise(tables, text, {done, end})) {
      add_word(tables, std::move(word), tokens);
    }
  };
  for (std::size_t at = text.find('<'); at != std::string_view::npos; at = text.find('<', at + 1)) {
    for (const SpecialToken& special : special_tokens) {
      if (text.substr(at).starts_with(special.text)) {
        add_text_up_to(at);
        done = at + special.text.size();
        tokens.push_back({special.id, {at, done}});
      }
    }
  }
  add_text_up_to(text.size());
  return tokens;
}

}  // namespace engine::encoder
