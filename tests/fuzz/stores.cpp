// Parsers whose input ends up in a real brain.

#include "base/event_loop.hpp"
#include "memory/memory.hpp"
#include "observability/query.hpp"
#include "support/recording_sink.hpp"
#include "support/scratch_folder.hpp"
#include "targets.hpp"

namespace engine::fuzz {
namespace {

Async<Result<std::string>> next_of(std::span<const std::string_view>& parts) {
  const std::string_view part = parts.empty() ? "" : parts.front();
  parts = parts.subspan(parts.empty() ? 0 : 1);
  co_return std::string(part);
}

struct Stores {
  ~Stores() { workers.stop(); }

  std::int64_t item_count() const {
    return brain->database().query_integer("SELECT count(*) FROM memory_items").value();
  }

  bool imports(const std::vector<std::string_view>& parts) {
    std::span<const std::string_view> unread = parts;
    return loop.run(memory.import_bundle([&] { return next_of(unread); })).has_value();
  }

  ScratchFolder folder;
  EventLoop loop;
  WorkerPool workers;
  Clock clock;
  RecordingSink sink;
  security::Secrets secrets;
  security::Redactor redactor{secrets};
  std::unique_ptr<brain::Brain> brain =
      brain::Brain::open(folder.path() / "brain.sqlite", workers, sink).value();
  memory::Memory memory{*brain, clock, redactor, sink};
};

}  // namespace

void query(std::string_view input) {
  static const Stores stores;
  const auto request = parse_json(input);
  if (const auto compiled =
          request ? observability::compile_query(*request) : std::unexpected(request.error())) {
    observability::run_query(stores.brain->database(), *compiled);
  }
}

void import_bundle(std::string_view input) {
  // A new brain takes long to make, so one serves until it has taken something in.
  static std::optional<Stores> stores(std::in_place);
  const std::int64_t before = stores->item_count();
  if (!stores->imports(in_parts(input))) {
    require(stores->item_count() == before, "a refused bundle leaves nothing");
    return;
  }
  const std::int64_t after = stores->item_count();
  require(stores->imports({input}) && stores->item_count() == after, "importing again adds nothing");
  require(stores->loop.run(stores->memory.export_bundle()).has_value(), "what was imported can be exported");
  if (after != before) {
    stores.emplace();
  }
}

}  // namespace engine::fuzz
