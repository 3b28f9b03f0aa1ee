// export terraform.
#include "app/files/cloud_export.h"
#include "app/files/spec_files.h"
#include "base/error.h"
#include "base/json.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"

namespace slipway::cli {
namespace {

int terraform(const Arguments& arguments) {
  const Spec spec = app::load_spec(arguments.all("file"));
  const os::Path folder = std::filesystem::absolute(arguments.text("to", spec.name + "-terraform"));
  const Strings files = app::export_terraform(spec, folder);
  if (spec.provider.cloud.is_unverified())
    print_note(
        fmt::format("warning: the module for {} is unverified: it has never been run\n", spec.provider.cloud.name()));
  print_result(
      arguments, {{"folder", folder}, {"files", files}},
      fmt::format("Wrote {} to {}. There, run `tofu init`, `tofu apply` and `tofu output -raw slipway > hosts.yaml`.\n"
                  "Then `slipway apply -f {} -f hosts.yaml` builds the cluster on those machines.\n",
                  count_of(files.size(), "file"), folder.native(), join(arguments.all("file"), " -f ")));
  return 0;
}

}  // namespace

std::vector<Command> export_commands() {
  return {{"export", "Write a spec in another tool's terms"},
          {"export terraform",
           "Write a cloud's configuration, for you to run with OpenTofu or Terraform",
           {file_option(), {"--to", "The folder to write (default: NAME-terraform)", Takes::file}},
           terraform}};
}

}  // namespace slipway::cli
