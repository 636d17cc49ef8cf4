#pragma once

#include <chrono>

#include "file_search/file_reader.hpp"
#include "file_search/passage_vectors.hpp"
#include "file_search/ranking.hpp"
#include "memory/vectors/embedder.hpp"
#include "security/redactor.hpp"

namespace engine::file_search {

struct Findings {
  struct Skipped {
    fs::path path;
    std::string problem;
  };

  std::vector<FileHit> hits;
  /// The first few files whose text is missing, and how many there are.
  std::vector<Skipped> skipped;
  std::size_t skipped_count = 0;
  /// Sentences on what else made the search less than complete.
  std::vector<std::string> shortfalls;
};

/// One search: it brings the index up to date for its scope, and then ranks. Nothing else may use the index
/// meanwhile. It throws StorageError.
class Search {
 public:
  struct Services {
    Index& index;
    WorkerPool& worker;
    FileReader& reader;
    /// May be null.
    memory::Embedder* embedder;
    const security::Redactor& redactor;
    /// How many others wait for the index.
    const int& waiting;
  };

  /// `asked` is when the search was first tried.
  Search(Services services, std::chrono::steady_clock::time_point asked, std::stop_token stop)
      : services_(services), stop_(std::move(stop)), asked_(asked) {}

  /// Whether it stopped indexing to let another search in. It has then found nothing, and must run again.
  [[nodiscard]] bool gave_way() const { return gave_way_; }

  /// The scope must outlive the call.
  Async<std::expected<Findings, ToolOutput>> run(const Scope& scope, Query query);

 private:
  using Done = std::expected<void, ToolOutput>;
  using Batch = std::span<SurveyedFile* const>;

  Async<> list_files(const Scope& scope);
  void queue_stale_files();
  Async<Done> refresh();
  Async<Done> index_texts(Batch batch);
  Async<Done> index_document(SurveyedFile& file);
  void store(SurveyedFile& file, FileText text);
  bool may_index(std::int64_t bytes);

  /// The query's vector, or none.
  Async<memory::Vector> find_meaning(std::string query);
  Async<Result<>> embed_passages(std::size_t width);
  Async<Result<std::vector<memory::Vector>>> embed(std::vector<std::string> texts);
  void count_what_is_missing();

  Services services_;
  std::stop_token stop_;
  std::chrono::steady_clock::time_point asked_;
  std::chrono::steady_clock::time_point began_;
  std::expected<std::string, ToolOutput> listing_;
  std::vector<SurveyedFile> files_;
  std::vector<SurveyedFile*> stale_texts_;
  std::vector<SurveyedFile*> stale_documents_;
  bool is_disk_full_ = false;
  bool gave_way_ = false;
  Findings findings_;
};

}  // namespace engine::file_search
