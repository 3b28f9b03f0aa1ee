#include <atomic>

#include "base/background_tasks.h"
#include "base/parallel.h"
#include "support/errors.h"

namespace slipway {
namespace {

TEST(Parallel, begins_no_more_work_after_a_failure) {
  int begun = 0;
  const auto fail_at_third = [&](size_t i) {
    ++begun;
    if (i == 2) throw Error(ErrorKind::denied, "third");
  };
  EXPECT_THAT([&] { parallel_for(10, fail_at_third, 1); }, Fails(ErrorKind::denied, "third"));
  EXPECT_EQ(begun, 3);
}

TEST(BackgroundTasks, a_failing_task_shows_its_problem_until_a_retry_works) {
  std::atomic<bool> mended = false;
  BackgroundTasks tasks;
  tasks.start("routes", [&](BackgroundTask&) {
    if (!mended) throw Error(ErrorKind::failed, "no link");
  });
  EXPECT_TRUE(poll_until(1min, [&] { return tasks.problems() == Strings{"routes: no link"}; }));
  mended = true;
  EXPECT_TRUE(poll_until(1min, [&] { return tasks.problems().empty(); }));
}

}  // namespace
}  // namespace slipway
