#include <gmock/gmock.h>

#include "adapters/os/files.h"
#include "adapters/os/process.h"
#include "providers/ssh/connection.h"

namespace slipway::ssh {
namespace {

// `ssh -G` prints the settings that it would use, and connects to nothing.
TEST(SshOptions, the_users_agent_is_not_forwarded_whatever_their_config_says) {
  const os::TempDir folder;
  const std::string config = folder.path() / "config";
  os::write_file(config, "ForwardAgent yes\n");
  const auto settings_with = [](Strings options) {
    options.insert(options.begin(), {"ssh", "-G"});
    return split(os::run({options}, 1min).out, '\n');
  };
  ASSERT_THAT(settings_with({"-F", config, "127.0.0.1"}), testing::Contains("forwardagent yes"));
  EXPECT_THAT(settings_with(login_options({.config_file = config}, {.address = "127.0.0.1"})),
              testing::Contains("forwardagent no"));
}

}  // namespace
}  // namespace slipway::ssh
