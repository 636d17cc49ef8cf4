#include "file_search/passage_vectors.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "brain/transaction.hpp"
#include "memory/vectors/vector_math.hpp"

namespace engine::file_search {
namespace {

constexpr std::size_t shortlist_size = 500;

void add_signs(brain::Database& database, memory::ItemKey key, std::string_view digest,
               const memory::Vector& vector) {
  database.execute("INSERT OR REPLACE INTO signs VALUES (?, ?, ?)",
                   {key, brain::Blob{digest}, brain::Blob{memory::signs_of(vector)}});
}

std::optional<memory::Vector> stored_vector(brain::Database& database, std::string_view digest) {
  brain::Rows row = database.query("SELECT vector FROM vectors WHERE digest = ?", {brain::Blob{digest}});
  return row.next() ? std::optional(memory::vector_from(row.view(0))) : std::nullopt;
}

void keep_best(memory::Scores& scores, std::size_t count) {
  const auto end = scores.begin() + static_cast<std::ptrdiff_t>(std::min(count, scores.size()));
  std::ranges::partial_sort(scores, end, std::greater(), &memory::Scored::score);
  scores.erase(end, scores.end());
}

}  // namespace

void use_vector_model(Index& index, std::string_view model, std::span<SurveyedFile> files) {
  brain::Database& database = index.database();
  brain::Transaction transaction(database);
  if (database.execute("UPDATE state SET vector_model = ?1 WHERE vector_model != ?1", {model}) > 0) {
    database.execute_script("DELETE FROM signs; DELETE FROM vectors; UPDATE files SET is_embedded = 0");
    for (SurveyedFile& file : files) {
      file.entry.is_embedded = false;
    }
  }
  transaction.commit();
}

std::vector<PassageToEmbed> passages_to_embed(Index& index, std::span<SurveyedFile> files,
                                              std::size_t count) {
  brain::Database& database = index.database();
  brain::Transaction transaction(database);
  std::vector<PassageToEmbed> wanted;
  for (SurveyedFile& file : files) {
    if (file.entry.id == 0 || file.entry.is_embedded || wanted.size() == count) {
      continue;
    }
    const std::size_t earlier = wanted.size();
    brain::Rows rows = database.query(
        "SELECT key, text FROM passages WHERE key BETWEEN ? AND ? "
        "AND NOT EXISTS (SELECT 1 FROM signs WHERE signs.key = passages.key)",
        {file.entry.first_key(), file.entry.last_key()});
    while (wanted.size() < count && rows.next()) {
      const std::string digest = sha256(rows.view(1));
      if (const auto known = stored_vector(database, digest)) {
        add_signs(database, rows.integer(0), digest, *known);
      } else {
        wanted.push_back({rows.integer(0), rows.text(1)});
      }
    }
    if (wanted.size() == earlier) {
      database.execute("UPDATE files SET is_embedded = 1 WHERE path = ?", {brain::Blob{file.path}});
      file.entry.is_embedded = true;
    }
  }
  transaction.commit();
  return wanted;
}

void add_vectors(Index& index, std::span<const PassageToEmbed> passages,
                 std::span<const memory::Vector> vectors) {
  brain::Database& database = index.database();
  brain::Transaction transaction(database);
  for (std::size_t position = 0; position < passages.size(); ++position) {
    const std::string digest = sha256(passages[position].text);
    add_signs(database, passages[position].key, digest, vectors[position]);
    if (!vectors[position].empty()) {
      database.execute("INSERT OR REPLACE INTO vectors VALUES (?, ?)",
                       {brain::Blob{digest}, memory::bytes_of(vectors[position])});
    }
  }
  transaction.commit();
}

memory::Scores find_closest(Index& index, const memory::Vector& query, std::size_t count,
                            const std::function<bool(memory::ItemKey)>& is_wanted) {
  brain::Database& database = index.database();
  const std::string signs = memory::signs_of(query);
  memory::Scores closest;
  for (brain::Rows rows = database.query("SELECT key, signs FROM signs"); rows.next();) {
    if (rows.view(1).size() == signs.size() && is_wanted(rows.integer(0))) {
      closest.push_back({rows.integer(0), -static_cast<double>(memory::differing_bits(signs, rows.view(1)))});
    }
  }
  keep_best(closest, std::max(shortlist_size, count));
  for (memory::Scored& passage : closest) {
    brain::Rows row =
        database.query("SELECT vector FROM signs JOIN vectors USING (digest) WHERE key = ?", {passage.key});
    const memory::Vector vector = row.next() ? memory::vector_from(row.view(0)) : memory::Vector();
    passage.score = vector.size() == query.size() ? memory::dot(query, vector) : 0;
  }
  keep_best(closest, count);
  return closest;
}

}  // namespace engine::file_search
