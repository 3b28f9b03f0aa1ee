// Puts image archives into containerd.
#pragma once

#include <atomic>

#include "adapters/os/fd.h"
#include "base/background_tasks.h"
#include "core/model/assets.h"

namespace slipway::agent {

// An archive that was staged as "image.tar".
void import_image(const std::string& sha256, const Deadline& deadline);

// Loads the core images, calls `loaded`, and from then on puts back any that is removed. `before_loading` is called for
// each that is missing.
void keep_images(BackgroundTask& task, const std::vector<Image>& images, const std::function<void()>& before_loading,
                 const std::function<void()>& loaded);

}  // namespace slipway::agent
