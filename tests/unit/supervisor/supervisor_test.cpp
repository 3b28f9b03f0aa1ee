#include "adapters/supervisor/supervisor.h"

#include "adapters/supervisor/logs.h"
#include "support/errors.h"

namespace slipway::supervisor {
namespace {

class Supervising : public testing::Test {
 protected:
  void TearDown() override { supervisor->reconcile({}); }

  void replace_supervisor() { supervisor.emplace(settings); }

  // Of the first job, once it fits.
  template <typename Condition>
  ComponentStatus run_until(Condition fits) {
    EXPECT_TRUE(poll_until(1min, [&] {
      supervisor->reconcile(jobs);
      return fits(supervisor->status(jobs).front());
    }));
    return supervisor->status(jobs).front();
  }
  ComponentStatus running() {
    return run_until([](const ComponentStatus& status) { return status.state == ComponentState::running; });
  }

  os::TempDir folder;
  Settings settings{folder.path() / "records", folder.path() / "logs"};
  std::optional<Supervisor> supervisor{settings};
  std::vector<Job> jobs = {{"first", "1", {{"sleep", "120"}}, "inputs"}, {"second", "1", {{"sleep", "120"}}, "inputs"}};
};

TEST_F(Supervising, a_successor_adopts_processes_and_restarts_only_those_whose_inputs_changed) {
  const int first = running().pid;
  const int second = supervisor->status(jobs).back().pid;
  replace_supervisor();
  EXPECT_EQ(running().pid, first);

  jobs.front().inputs = "other inputs";
  const ComponentStatus restarted = running();
  EXPECT_NE(restarted.pid, first);
  EXPECT_EQ(restarted.failures, 0);
  EXPECT_EQ(supervisor->status(jobs).back().pid, second);
}

TEST_F(Supervising, a_crashing_process_shows_its_own_error) {
  jobs.front().command = {{"sh", "-c", "echo 'Error: bad flag'; echo 'Usage: ...'; exit 1"}};
  const ComponentStatus status = run_until([](const ComponentStatus& now) { return now.failures == 3; });
  EXPECT_EQ(status.detail, "Error: bad flag");
  EXPECT_EQ(status.restarts, 2);
}

TEST_F(Supervising, a_mended_program_starts_at_once_with_a_clean_record) {
  const os::Path program = folder.path() / "program";
  os::write_file(program, "#!/bin/sh\nexit 1\n", 0755);
  jobs.front().command = {{program}};
  run_until([](const ComponentStatus& now) { return now.failures == 3; });
  os::write_file(program, "#!/bin/sh\nexec sleep 120\n", 0755);
  supervisor->reconcile(jobs);
  EXPECT_EQ(supervisor->status(jobs).front().state, ComponentState::running);
  EXPECT_EQ(supervisor->status(jobs).front().failures, 0);
}

TEST_F(Supervising, a_process_is_held_back_by_its_obstacle) {
  jobs.front().obstacle = [] { return "the API"; };
  supervisor->reconcile(jobs);
  EXPECT_EQ(supervisor->status(jobs).front().state, ComponentState::waiting);
  EXPECT_EQ(supervisor->status(jobs).front().pid, 0);
}

TEST(Backoff, doubles_up_to_a_limit) {
  EXPECT_EQ(crash_backoff(1), 100ms);
  EXPECT_EQ(crash_backoff(4), 800ms);
  EXPECT_EQ(crash_backoff(1000), 30s);
}

TEST(Logs, rotation_keeps_a_bounded_number_of_old_files) {
  const os::TempDir folder;
  const os::Path file = folder.path() / "a.log";
  for (int round = 1; round <= 5; ++round) {
    os::write_file(file, "round " + std::to_string(round));
    EXPECT_TRUE(rotate_log(file, 3));
  }
  EXPECT_EQ(os::list_directory(folder.path()), (Strings{"a.log", "a.log.1", "a.log.2", "a.log.3"}));
  EXPECT_EQ(os::read_file(file) + os::read_file(folder.path() / "a.log.3"), "round 3");
}

TEST(Logs, the_cause_is_picked_over_a_line_that_only_gives_up) {
  EXPECT_EQ(last_error_line("[ALERT] cannot bind socket\n[ALERT] Some protocols failed to start their listeners!\n"),
            "[ALERT] cannot bind socket");
  EXPECT_EQ(last_error_line("E1225 early\nF1225 10:00 the cause\nI1225 shutting down\n"), "F1225 10:00 the cause");
}

}  // namespace
}  // namespace slipway::supervisor
