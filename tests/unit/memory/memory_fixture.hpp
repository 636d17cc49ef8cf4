#pragma once

#include <gmock/gmock.h>

#include "base/event_loop.hpp"
#include "base/task_group.hpp"
#include "memory/memory.hpp"
#include "support/manual_clock.hpp"
#include "support/recording_sink.hpp"
#include "support/scratch_folder.hpp"

namespace engine::memory {

inline Time at(std::string_view iso) {
  return parse_iso(iso).value();
}

inline Provenance from(const std::string& message_id, const std::string& task_id = "task") {
  return {.sources = {{.task_id = task_id, .message_id = message_id}}};
}

template <class Item>
std::vector<std::string> contents(const std::vector<Hit<Item>>& hits) {
  std::vector<std::string> texts;
  texts.reserve(hits.size());
  for (const auto& hit : hits) {
    texts.push_back(hit.item.content);
  }
  return texts;
}

/// A real brain in a folder of its own.
struct TestMemory {
  TestMemory() { open(); }
  ~TestMemory() {
    close();
    workers.stop();
    loop.abandon_work();
  }

  void open(const MemoryOptions& options = {.core_soul = {.identity = "core", .values = {"honesty"}}}) {
    close();
    memory.reset();
    brain.reset();
    brain = brain::Brain::open(folder.path() / "brain.sqlite", workers, sink).value();
    memory = std::make_unique<Memory>(*brain, clock, redactor, sink, options);
    stop = {};
    is_running = true;
    background.spawn(run_memory());
  }

  Async<> run_memory() {
    co_await memory->run(stop.get_token());
    is_running = false;
  }

  void close() {
    stop.request_stop();
    run_until([this] { return !is_running; });
  }

  void run_until(const std::function<bool()>& condition) {
    while (!condition()) {
      loop.run(sleep_for(Duration(1)));
    }
  }

  std::string say(const std::string& content, const std::string& message_id = "",
                  const std::string& task_id = "") {
    return memory->episodes()
        .add({.content = content, .task_id = task_id, .provenance = from(message_id, task_id)})
        .value();
  }

  StoredFact employ(const std::string& employer, std::string_view since, const std::string& message_id = "") {
    return memory->knowledge()
        .store({.subject = "user",
                .attribute = "employer",
                .value = employer,
                .content = "Works at " + employer,
                .valid_from = at(since),
                .provenance = from(message_id)})
        .value();
  }

  void forget_task(std::string_view task_id) {
    const TaskItems items = items_of_task(brain->database(), std::string(task_id), {});
    memory->forgetting().erase(items.item_ids, items.message_ids);
  }

  SearchResults search(MemoryQuery query) { return loop.run(memory->search(std::move(query))); }
  std::vector<std::string> episodes(const std::string& text) {
    return contents(search({.text = text, .episodes = 10}).episodes);
  }
  std::vector<std::string> facts(const std::string& text, std::optional<Time> as_of = {}) {
    return contents(search({.text = text, .facts = 10, .as_of = as_of}).facts);
  }

  [[nodiscard]] bool files_hold(std::string_view bytes) const {
    return std::ranges::any_of(fs::directory_iterator(folder.path()), [&](const auto& file) {
      return read_whole_file(file.path()).value().contains(bytes);
    });
  }

  ScratchFolder folder;
  EventLoop loop;
  TaskGroup background{loop.executor()};
  WorkerPool workers;
  RecordingSink sink;
  ManualClock clock;
  security::Secrets secrets;
  security::Redactor redactor{secrets};
  std::stop_source stop;
  bool is_running = false;
  std::unique_ptr<brain::Brain> brain;
  std::unique_ptr<Memory> memory;
};

class MemoryTest : public testing::Test, public TestMemory {};

}  // namespace engine::memory
