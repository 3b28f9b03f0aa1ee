// The cluster that a command acts on, with somewhere to show progress.
#pragma once

#include "app/workspace/workspace.h"
#include "frontends/cli/command.h"
#include "frontends/cli/progress.h"

namespace slipway::cli {

struct Target {
  // The one that -c names, or the store's only one. It must exist.
  explicit Target(const Arguments& arguments);
  // It need not exist. A -c that names another is refused.
  Target(const Arguments& arguments, const std::string& name);

  ProgressView progress;
  app::Workspace workspace;
};

store::Location store_root(const Arguments& arguments);

}  // namespace slipway::cli
