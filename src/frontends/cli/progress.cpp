#include "frontends/cli/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "adapters/os/process.h"
#include "base/trace.h"
#include "frontends/cli/output.h"

namespace slipway::cli {
namespace {

bool is_final(const std::string& activity) {
  return is_one_of(activity, {"ready", "loaded", "running", "checked", "verified", "updated", "removed", "drained"});
}

}  // namespace

std::string seconds(Duration duration) { return fmt::format("{}.{}s", duration / 1s, duration % 1s / 100ms); }

ProgressView::ProgressView() : live_(::isatty(STDERR_FILENO) == 1 && os::environment("TERM") != "dumb") {}

std::string ProgressView::erase_block() {
  return lines_drawn_ == 0 ? "" : fmt::format("\x1b[{}F\x1b[J", std::exchange(lines_drawn_, 0));
}

void ProgressView::redraw() {
  winsize size{};
  ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  // A line that wraps, or a block taller than the screen, could not be erased again.
  const size_t columns = size.ws_col > 0 ? size.ws_col : 80;
  const size_t room = std::max(3, size.ws_row > 0 ? size.ws_row - 2 : 22);
  std::vector<Row> shown = rows_;
  if (shown.size() > room) {
    std::ranges::stable_partition(shown, [](const Row& row) { return !is_final(row.activity); });
    shown.resize(room);
    shown.back() = {"...", fmt::format("and {} more", rows_.size() - room + 1)};
  }
  std::vector<Strings> cells;
  for (const Row& row : shown) {
    const bool done = is_final(row.activity);
    cells.push_back({done ? "+" : std::string(1, "|/-\\"[elapsed() / 100ms % 4]), row.subject,
                     seconds(done ? row.changed : elapsed()), row.activity});
  }
  std::string text = erase_block();
  for (const std::string& line : split(table(cells), '\n')) {
    if (!line.empty()) text += line.substr(0, columns - 1) + "\n";
  }
  lines_drawn_ = shown.size();
  print_note(text);
}

void ProgressView::update(const std::string& subject, const std::string& activity) {
  const std::scoped_lock lock(mutex_);
  // The clock starts with the work, and not with a question that the user was slow to answer.
  if (rows_.empty()) began_ = SteadyClock::now();
  auto row = std::ranges::find(rows_, subject, &Row::subject);
  if (row == rows_.end()) {
    // The first row is the cluster's, and the nodes' follow by name.
    const auto nodes = rows_.empty() ? rows_.end() : rows_.begin() + 1;
    row = rows_.insert(std::ranges::lower_bound(nodes, rows_.end(), subject, {}, &Row::subject), {subject});
  }
  if (row->activity == activity) return;
  *row = {subject, activity, elapsed()};
  trace::activity(subject, activity);
  if (!live_) return print_note(fmt::format("{:>6}  {}: {}\n", seconds(elapsed()), subject, printable(activity)));
  if (ticker_.joinable()) return;
  ticker_ = std::jthread([this](const std::stop_token& stop) {
    for (bool more = true; more;) {
      more = sleep_for(100ms, stop);
      const std::scoped_lock held(mutex_);
      redraw();
    }
  });
}

void ProgressView::warn(const std::string& warning) {
  const std::scoped_lock lock(mutex_);
  print_note(erase_block() + "warning: " + printable(warning) + "\n");
}

void ProgressView::relay(const std::string& subject, const std::string& output) {
  if (trim(output).empty()) return;
  const std::scoped_lock lock(mutex_);
  std::string text = erase_block();
  for (const std::string& line : split(trim(output), '\n')) text += subject + " | " + printable(line) + "\n";
  print_note(text);
}

void ProgressView::finish() {
  ticker_ = {};
  lines_drawn_ = 0;
}

}  // namespace slipway::cli
