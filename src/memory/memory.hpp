#pragma once

// memory/ exists to keep what the Engine learns across tasks: episodes, facts, people and the soul, each with
// the messages that it came from. It searches them by keyword and by vector, erases them on request, and
// exports and imports them as bundles. It knows nothing of turns, which are recall/'s job.

#include <memory>
#include <stop_token>

#include "brain/brain.hpp"
#include "memory/bundle/bundle_file.hpp"
#include "memory/bundle/import.hpp"
#include "memory/episodes.hpp"
#include "memory/forgetting.hpp"
#include "memory/knowledge.hpp"
#include "memory/people.hpp"
#include "memory/scrub.hpp"
#include "memory/search/query.hpp"
#include "memory/soul.hpp"
#include "memory/stages.hpp"
#include "memory/vectors/embedder.hpp"
#include "memory/vectors/embedding_status.hpp"
#include "memory/working_memory.hpp"
#include "types/event_sink.hpp"

namespace engine::memory {

class Embeddings;
struct RankingWeights;

class Profile;

struct MemoryOptions {
  /// The soul of a new brain.
  Soul core_soul;
  bool volatile_working_memory = false;
  /// Without one, search is by keyword.
  std::shared_ptr<Embedder> embedder;
  /// The limit on all current rules together.
  std::size_t max_rule_bytes = 32'000;
  /// Without them, search uses the stock weights.
  std::shared_ptr<const RankingWeights> weights;
};

/// Gives the next part of something, or "" at its end.
using ByteSource = std::function<Async<Result<std::string>>()>;

/// Everything that the Engine remembers. Use it on the event loop. The stores' calls are synchronous and
/// atomic, and become part of a Transaction that the caller has open. Long-term text is redacted as it is
/// stored.
class Memory {
 public:
  Memory(brain::Brain& brain, const Clock& clock, const security::Redactor& redactor, EventSink& sink,
         const MemoryOptions& options = {});
  ~Memory();

  /// Finishes what a crash cut short, and then embeds items as they come, until `stop`.
  Async<> run(std::stop_token stop);

  Episodes& episodes() { return episodes_; }
  Knowledge& knowledge() { return knowledge_; }
  People& people() { return people_; }
  SoulStore& soul() { return soul_; }
  Profile profile();
  WorkingMemory& working() { return working_; }
  Forgetting& forgetting() { return forgetting_; }

  /// Searches what is committed, on a worker. With nothing to find it returns at once. `stop` ends the wait
  /// for the query's embedding.
  Async<SearchResults> search(MemoryQuery query, std::stop_token stop = {});

  /// Nothing if there is no embedder.
  [[nodiscard]] std::optional<EmbeddingStatus> embedding_status() const;

  /// Call it before storing a text that may be long, and keep the result until then. See
  /// `ItemLedger::prepare`.
  Async<std::shared_ptr<const PreparedText>> prepare(std::string heading, std::string_view text) {
    return ledger_.prepare(std::move(heading), text);
  }

  /// Adds any number of new episodes, all or none, synced to disk. Returns their ids.
  Async<Result<std::vector<std::string>>> add_episodes(std::vector<Episode> episodes);

  /// Bundles also carry this list from now on. It must outlive their transfers.
  void add_bundle_section(BundleSection& section) { bundle_sections_.push_back(&section); }
  /// A bundle in a file that has no name, to be read from its start. A slow reader holds up nothing.
  Async<Result<OpenFile>> export_bundle();
  /// Adds all of a bundle or nothing of it. Imports run one at a time.
  Async<Result<ImportReport>> import_bundle(ByteSource source);
  /// The soul as `scope` sees it, with its core and its history.
  [[nodiscard]] json::object full_soul(std::string_view scope = "") const;

  /// An erasure, and the end of an import, take many commits, between which memory does not add up. They hold
  /// this meanwhile. Whatever recalls from memory or writes to it waits for it first.
  AsyncMutex& gate() { return gate_; }
  /// Returns once nobody holds the gate. Throws StorageError if such an error has left an erasure half done.
  Async<> pass_gate();

  [[nodiscard]] Time now() const { return ledger_.now(); }

  /// Call it after forgetting, or after deleting private text from any table, once that is committed. When it
  /// succeeds the text is in neither the brain's file nor its log.
  Async<Result<>> scrub() { return scrubber_.scrub(); }
  /// Waits for the scrub that is under way, and makes up for one that never ran or failed.
  Async<Result<>> finish_scrub();

 private:
  Async<> tidy_imports();
  Async<Result<>> stage_bundle(const ByteSource& source, BundleImporter& importer, StageKey stage);

  brain::Brain& brain_;
  const security::Redactor& redactor_;
  EventSink& sink_;
  ItemLedger ledger_;
  Episodes episodes_;
  Knowledge knowledge_;
  People people_;
  SoulStore soul_;
  WorkingMemory working_;
  Forgetting forgetting_;
  Scrubber scrubber_;
  Stages stages_;
  std::unique_ptr<Embeddings> embeddings_;
  std::shared_ptr<const RankingWeights> weights_;
  AsyncMutex imports_;
  AsyncMutex gate_;
  BundleSections bundle_sections_;
};

}  // namespace engine::memory
