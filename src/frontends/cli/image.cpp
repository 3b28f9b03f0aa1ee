// image load.
#include <fmt/core.h>

#include "app/images/images.h"
#include "base/json.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"
#include "frontends/cli/target.h"

namespace slipway::cli {
namespace {

int load(const Arguments& arguments) {
  Target target(arguments);
  const Strings names = app::load_images(target.workspace, arguments.text("ARCHIVE"), arguments.text("name"));
  target.progress.finish();
  print_result(arguments, {{"images", names}}, fmt::format("Loaded on every node: {}\n", join(names, ", ")));
  return 0;
}

}  // namespace

std::vector<Command> image_commands() {
  return {{"image", "Act on the nodes' images"},
          {"image load",
           "Put a Docker or OCI archive's images on every node",
           {{"ARCHIVE", "A tar file, compressed or not", Takes::file, true},
            {"--name", "A name for the archive's one image"}},
           load}};
}

}  // namespace slipway::cli
