#pragma once

// Images come from anywhere, so they are decoded only in the sandbox, by GraphicsMagick.

#include <stop_token>
#include <string>

#include "base/async.hpp"
#include "types/message.hpp"

namespace engine::sandbox {

class Sandbox;

/// Whether its bytes begin like those of a JPEG, PNG, GIF or WebP image.
bool is_scalable_image(const MediaBlock& media);

/// What to send a model for such an image, with the type that its bytes really have. `base64` holds a JPEG of
/// at most 2,000 pixels a side and about 1 MB, and is null if the original is within that or cannot be read.
Async<MediaBlock> prepare_image(Sandbox& sandbox, MediaBlock image, std::string task_id,
                                std::stop_token stop);

}  // namespace engine::sandbox
