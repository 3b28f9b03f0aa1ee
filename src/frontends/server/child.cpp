#include "frontends/server/child.h"

#include <unistd.h>

#include <array>
#include <csignal>

#include "base/error.h"
#include "base/json.h"
#include "core/codec/codec.h"

namespace slipway::server {
namespace {

constexpr size_t kLongestLine = 2000;
constexpr size_t kLongestError = 8000;

}  // namespace

std::string for_tenants(const std::exception& failure) {
  const auto* error = dynamic_cast<const Error*>(&failure);
  return error != nullptr && error->cause() == Cause::no_cluster ? "the cluster no longer exists" : failure.what();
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
  if (!grace_) {
    grace_.emplace(20s);
    process_->signal(SIGTERM);
  }
  if (grace_->passed()) process_->signal(SIGKILL);
}

// A line that is no event, such as a library's own, is kept as a note.
void Child::take_line(const std::string& line, std::vector<Event>& events) {
  const Json said = Json::accept(line) ? parse_json(line) : Json();
  const bool is_event = !dig_text(said, "/level").empty();
  Event event{timestamp(), is_event ? dig_text(said, "/level") : "note", dig_text(said, "/subject"),
              std::string(trim(is_event ? dig_text(said, "/text") : line)).substr(0, kLongestLine)};
  if (event.text.empty()) return;
  if (event.level == "error") {
    report_.next = dig_text(said, "/next");
    report_.failed_nodes = said.value("nodes", Strings{});
    if (report_.error.size() < kLongestError) report_.error += (report_.error.empty() ? "" : "\n") + event.text;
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
    rest_ = lines.back().substr(0, buffer.size());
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
