#include "images/image_scaling.hpp"

#include "agent/context/shown_media.hpp"
#include "sandbox/images.hpp"

namespace engine::images {

Async<> ImageScaling::before_model(agent::Turn& turn) {
  journal::MessageStore& store = turn.journal.messages;
  bool has_changed_what_was_sent = false;
  for (const agent::ShownMedium& medium : agent::shown_media(turn.log->history())) {
    const MediaBlock& image = medium.block;
    if (image.is_prepared || !sandbox::is_scalable_image(image)) {
      continue;
    }
    if (!store.has_prepared_image(image.digest)) {
      const MediaBlock prepared =
          co_await sandbox::prepare_image(sandbox_, image, turn.task_id(), turn.stop.token());
      if (turn.stop.token().stop_requested()) {
        break;
      }
      store.save_prepared_image(prepared);
      has_changed_what_was_sent |= prepared.base64 && !medium.is_unanswered;
    }
    turn.log->reload_image(image.digest);
  }
  if (has_changed_what_was_sent) {
    journal::ContextView view = turn.log->history().view;
    view.rewritten_before = turn.log->history().end();
    turn.log->commit({.view = std::move(view)});
  }
}

}  // namespace engine::images
