#include "frontends/server/child.h"

#include <unistd.h>

#include <array>
#include <csignal>

#include "base/error.h"
#include "core/codec/codec.h"

namespace slipway::server {
namespace {

constexpr size_t kLongestLine = 2000;
constexpr size_t kLongestError = 8000;

}  // namespace

std::string for_tenants(std::string message) {
  return contains(message, " has no cluster \"") ? "the cluster no longer exists" : std::move(message);
}

Child::Child(const store::Location& root, const Order& order) {
  const os::Fd input = os::memory_file(encode_stored(order));
  os::Pipe pipe = os::make_pipe();
  os::Command command{.argv = {"/proc/self/exe", "operate", "--state", root.in_full()},
                      .fds = {input.get(), output_.get(), pipe.write.get()},
                      .own_session = true,
                      .death_signal = SIGKILL};
  if (const std::string key = os::environment("SLIPWAY_PASSPHRASE"); !key.empty())
    command.env["SLIPWAY_PASSPHRASE"] = key;
  os::spawn(command, [&](pid_t pid) { process_ = os::Process::find(os::Process::identity(pid)); });
  said_ = std::move(pipe.read);
}

Child::~Child() {
  if (!process_) return;
  process_->signal(SIGKILL);
  os::wait_for_exit(process_->pid());
}

void Child::stop() {
  if (!grace_) grace_.emplace(20s), process_->signal(SIGTERM);
  if (grace_->passed()) process_->signal(SIGKILL);
}

// The lines are those of frontends/cli/progress.h and frontends/cli/output.h.
void Child::take_line(const std::string& line, std::vector<Event>& events) {
  const std::string text = for_tenants(std::string(trim(line)).substr(0, kLongestLine));
  if (text.empty()) return;
  Event event{timestamp(), "note", "", text};
  const size_t gap = text.find("s  ");
  const size_t colon = text.find(": ");
  if (line.starts_with("  next: ")) return void(report_.next = text.substr(colon + 2));
  if (line.starts_with("error: ") || line.starts_with("warning: ")) {
    event.level = split(line, ':').front();
    if (text.starts_with(event.level)) event.text = text.substr(std::min(text.size(), event.level.size() + 2));
    if (event.level == "error" && report_.error.size() < kLongestError)
      report_.error += (report_.error.empty() ? "" : "\n") + event.text;
  } else if (gap != std::string::npos && gap == text.find_first_not_of("0123456789.") && colon != std::string::npos) {
    event = {event.time, "progress", text.substr(gap + 3, colon - gap - 3), text.substr(colon + 2)};
  }
  events.push_back(std::move(event));
}

std::optional<Report> Child::wait(Duration limit, std::vector<Event>& events) {
  const bool has_ended = process_->ended_within(limit);
  for (int reads = 0; reads < 64 && os::wait_readable({said_.get()}, 0s); ++reads) {
    std::array<char, 65536> buffer;
    const ssize_t count = ::read(said_.get(), buffer.data(), buffer.size());
    if (count <= 0) break;
    Strings lines = split(rest_.append(buffer.data(), count), '\n');
    rest_ = lines.back().substr(0, kLongestLine);
    lines.pop_back();
    for (const std::string& line : lines) take_line(line, events);
  }
  if (!has_ended) return std::nullopt;
  report_.code = os::wait_for_exit(std::exchange(process_, std::nullopt)->pid());
  report_.result = os::read_file(fmt::format("/proc/self/fd/{}", output_.get()));
  if (report_.code != 0 && report_.error.empty())
    report_.error = fmt::format("its process ended with status {}", report_.code);
  return report_;
}

}  // namespace slipway::server
