#pragma once

// journal/ exists to store each turn as a series of commits, so that the turn can resume after a crash and a
// client can replay its events. It holds the tasks, messages, records and events.

#include <string>

#include "base/async_mutex.hpp"
#include "brain/brain.hpp"
#include "journal/event_ids.hpp"
#include "journal/event_store.hpp"
#include "journal/message_store.hpp"
#include "journal/task_store.hpp"
#include "journal/turn_store.hpp"
#include "security/redactor.hpp"

namespace engine {
class Announcer;
}

namespace engine::journal {

/// The journal's tables on the event loop's connection. A TurnLog writes them and a Follower reads them.
struct Journal {
  Journal(brain::Brain& its_brain, const Clock& its_clock, const security::Redactor& its_redactor,
          std::string boot_id, Announcer* its_announcer = nullptr)
      : brain(its_brain),
        clock(its_clock),
        redactor(its_redactor),
        announcer(its_announcer),
        event_ids(brain.database(), clock, std::move(boot_id)) {}

  /// Call it when stored text is due to be erased or corrected, so that this is done even if its request
  /// fails.
  void announce_erasure() {
    ++erasures;
    erasure_announced.notify_all();
  }

  brain::Brain& brain;
  const Clock& clock;
  const security::Redactor& redactor;
  /// It may be null.
  Announcer* announcer;
  EventIds event_ids;
  TaskStore tasks{brain.database()};
  TurnStore turns{brain.database()};
  MessageStore messages{brain.database()};
  EventStore events{brain.database()};
  /// Rises whenever stored text is erased, which outdates the copies that running turns hold.
  std::int64_t erasures = 0;
  Signal erasure_announced;
  /// Held by work that copies or rewrites stored messages over several commits, so that no copy escapes an
  /// erasure.
  AsyncMutex rewrites;
};

}  // namespace engine::journal
