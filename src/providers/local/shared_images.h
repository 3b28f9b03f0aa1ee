// Unpacking the core images once for a host, and giving each new machine hard links to the result.
//
// It only saves work. An agent still checks what its containerd has, and loads whatever is missing.
#pragma once

#include <functional>
#include <mutex>

#include "engine/ports/machines.h"
#include "providers/local/files.h"
#include "providers/local/kept_trees.h"

namespace slipway::local {

// On a machine, whose own containerd has never run. `paths` are those of containerd, of ctr, and of each archive.
void unpack_images(const Strings& paths);

class SharedImages {
 public:
  explicit SharedImages(const os::Path& cache) : kept_(cache / "unpacked") {}

  // Gives a machine that has no containerd root one that holds the images among `files`. `run` runs a command on it.
  void give(const ClusterFolder& cluster, const std::string& machine, const std::vector<ports::StagedFile>& files,
            const std::function<void(const Strings& argv, std::string_view input)>& run);

 private:
  KeptTrees kept_;
  std::mutex mutex_;
  bool has_failed_ = false;
};

}  // namespace slipway::local
