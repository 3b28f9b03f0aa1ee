#include <csignal>
#include <thread>

#include "adapters/os/process.h"
#include "support/errors.h"

namespace slipway::os {
namespace {

// Runs the script, which writes a pid to $1, and stops it at that moment. Returns whether that process outlived it.
bool outlives(const std::string& script, bool own_session) {
  const TempDir folder;
  const Path file = folder.path() / "pid";
  std::stop_source stop;
  std::optional<Process> started;
  const std::jthread watcher([&] {
    if (poll_until(1min, [&] { return size_of(file) > 0; }))
      started = Process::find(Process::identity(std::stoi(read_file(file))));
    stop.request_stop();
  });
  const Output output =
      run_until({.argv = {"sh", "-c", "echo out; echo err >&2; " + script, "sh", file}, .own_session = own_session},
                {2min, stop.get_token()});
  EXPECT_TRUE(output.timed_out);
  EXPECT_EQ(output.out + output.err, "out\nerr\n");
  const bool runs = !started.value().ended_within(0s);
  if (runs) started->signal(SIGKILL);
  return runs;
}

TEST(Deadlines, a_child_is_killed_with_its_descendants_and_its_output_is_kept) {
  for (const bool own_session : {false, true}) {
    EXPECT_FALSE(outlives("(sleep 300 & echo $! > $1; wait) & wait", own_session));
    EXPECT_FALSE(outlives("setsid sleep 300 & echo $! > $1; wait", own_session));
  }
}

TEST(Deadlines, an_orphan_in_the_childs_session_is_killed_too) {
  EXPECT_FALSE(outlives("(sleep 300 & echo $! > $1.new); mv $1.new $1; sleep 300", true));
}

}  // namespace
}  // namespace slipway::os
