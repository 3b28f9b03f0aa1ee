#include "providers/cloud/tofu.h"

#include <fcntl.h>

#include <csignal>

#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"
#include "core/data/embedded.h"
#include "providers/cloud/changes.h"

namespace slipway::cloud {
namespace {

constexpr Duration kLongestRun = 3h;
constexpr Duration kLongestStop = 5min;
constexpr size_t kMostErrors = 10;
constexpr const char* kLockFile = ".terraform.lock.hcl";
constexpr const char* kEventsFile = "events";
constexpr const char* kProcessFile = "process";

// Moves `offset` past the whole lines that it has read.
std::vector<Json> read_events(const os::Path& file, off_t& offset) {
  std::string text = os::read_range(file, offset, size_t{1} << 30);
  text.resize(text.rfind('\n') + 1);
  offset += std::ssize(text);
  std::vector<Json> events;
  for (const std::string& line : split(text, '\n')) {
    if (Json event = Json::parse(line, nullptr, false); event.is_object()) events.push_back(std::move(event));
  }
  return events;
}

std::string on_one_line(const std::string& text) { return join(words(text), " "); }

// `nodes` gets those whose resources have failed.
std::string errors_in(const std::vector<Json>& events, const std::string& cloud, Strings& nodes) {
  Strings errors;
  for (const Json& event : events) {
    if (dig_text(event, "/diagnostic/severity") != "error") continue;
    const std::string address = dig_text(event, "/diagnostic/address");
    const std::string owner = owner_of(address);
    if (!owner.empty()) nodes.push_back(owner);
    const std::string detail = dig_text(event, "/diagnostic/detail");
    const std::string error =
        (owner.empty() ? address.empty() ? cloud : address : owner) + ": " +
        on_one_line(dig_text(event, "/diagnostic/summary") + (detail.empty() ? "" : ": " + detail));
    if (!is_one_of(error, errors)) errors.push_back(error);
  }
  std::ranges::sort(errors);
  if (const size_t all = errors.size(); all > kMostErrors) {
    errors.resize(kMostErrors);
    errors.push_back(fmt::format("and {} more", all - kMostErrors));
  }
  return join(errors, "\n");
}

// It then lets each call to the cloud end, and writes its state.
void interrupt(const os::Process& process) {
  process.signal(SIGINT);
  if (!process.ended_within(kLongestStop)) process.signal(SIGKILL);
}

}  // namespace

void write_module(const std::string& module, const os::Path& folder) {
  const std::string source = "clouds/" + module + "/";
  for (const std::string& name : embedded_names(source))
    os::write_file(folder / name, embedded(source + name), 0644, os::Durable::no);
}

Tofu::Tofu(const CloudSpec& cloud, os::Path program, const os::Path& home)
    : cloud_(cloud), program_(std::move(program)) {
  const std::string inputs = fmt::format("{}\n{}\n{}", program_.native(), os::environment("TF_CLI_CONFIG_FILE"),
                                         embedded("clouds/" + cloud.name() + "/main.tf"));
  provider_ = home / "providers" / (cloud.name() + "-" + sha256_hex(inputs).substr(0, 12));
}

os::Command Tofu::command(const os::Path& folder, const Strings& arguments) const {
  os::Command command{.argv = {program_},
                      .env = {{"TF_DATA_DIR", provider_ / "data"},
                              {"TF_WORKSPACE", "default"},
                              {"TF_IN_AUTOMATION", "1"},
                              {"TF_INPUT", "0"},
                              {"CHECKPOINT_DISABLE", "1"}},
                      .directory = folder,
                      .own_session = true,
                      .death_signal = SIGINT};
  command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
  // What the caller has set for configurations of their own.
  for (const std::string& name :
       {"TF_CLI_ARGS_" + arguments.front(), std::string("TF_CLI_ARGS"), std::string("TF_ENCRYPTION")})
    command.env[name] = "";
  // It runs in another folder than the one that these were written for.
  for (const std::string& name : words(
           "TF_CLI_CONFIG_FILE OS_CLIENT_CONFIG_FILE OS_CACERT OS_CERT OS_KEY AWS_CONFIG_FILE AWS_CA_BUNDLE "
           "AWS_SHARED_CREDENTIALS_FILE GOOGLE_APPLICATION_CREDENTIALS ARM_CLIENT_CERTIFICATE_PATH SCW_CONFIG_PATH")) {
    const std::string path = os::environment(name.c_str());
    if (!path.empty() && os::exists(path)) command.env[name] = std::filesystem::absolute(path);
  }
  if (cloud_.kind == Cloud::openstack) {
    // Before its 2.0, the provider takes load balancers to be Neutron's.
    command.env["OS_USE_OCTAVIA"] = "true";
    if (os::exists("clouds.yaml"))
      command.env.emplace("OS_CLIENT_CONFIG_FILE", std::filesystem::absolute("clouds.yaml"));
  }
  return command;
}

// Once, so that later commands ask no registry.
void Tofu::install_provider() {
  os::make_directories(provider_);
  const os::Fd only_one = os::lock_file(provider_ / "lock", 1h);
  if (!only_one) throw Error(ErrorKind::failed, "another command has been installing the provider for an hour");
  const std::string program = os::read_file_if_present(provider_ / "installed").value_or("");
  if (!program.empty() && os::exists(program)) return;
  os::remove_tree(provider_ / "module");
  os::remove_tree(provider_ / "data");
  write_module(cloud_.name(), provider_ / "module");
  try {
    ask(provider_ / "module", {"init", "-no-color"});
  } catch (const Error& error) {
    throw Error(ErrorKind::failed, "the provider for {} was not installed: {}", cloud_.name(), error.what())
        .next("with no way to its registry, name a mirror in the file that TF_CLI_CONFIG_FILE gives");
  }
  // From a mirror it is only linked, and the mirror may move.
  for (const auto& entry : std::filesystem::recursive_directory_iterator(
           provider_ / "data", std::filesystem::directory_options::follow_directory_symlink)) {
    if (entry.is_regular_file() && entry.path().filename().native().starts_with("terraform-provider-"))
      os::write_file(provider_ / "installed", entry.path().native());
  }
}

void Tofu::set_up(const os::Path& folder, const std::string& part) {
  if (!has_provider_) install_provider();
  has_provider_ = true;
  os::make_directories(folder, 0700);
  write_module(cloud_.name() + (part.empty() ? "" : "/" + part), folder);
  os::write_file(folder / kLockFile, os::read_file(provider_ / "module" / kLockFile), 0644, os::Durable::no);
}

std::string Tofu::ask(const os::Path& folder, const Strings& arguments) const {
  os::Output output = os::run(command(folder, arguments), 1h);
  if (output.code == 0) return std::move(output.out);
  throw Error(ErrorKind::failed, "{}", on_one_line(trim(output.err).empty() ? output.out : output.err));
}

std::vector<Json> Tofu::run(const os::Path& folder, Strings arguments, const Watch& watch) const {
  arguments.insert(arguments.begin() + 1, "-json");
  // To a file, since a pipe that had lost its reader would end it at once.
  const os::Fd output = os::open_file(folder / kEventsFile, O_WRONLY | O_CREAT | O_TRUNC);
  const os::Fd errors = os::memory_file("");
  os::Command run = command(folder, arguments);
  run.fds = {-1, output.get(), errors.get()};
  std::optional<os::Process> process;
  const pid_t pid = os::spawn(run, [&](pid_t child) {
    os::write_file(folder / kProcessFile, os::Process::identity(child), 0600, os::Durable::no);
    process = os::Process::find(os::Process::identity(child));
  });
  // With its provider, which outlives it if it is killed.
  const auto reap = [pid] { return ::kill(-pid, SIGKILL), os::wait_for_exit(pid); };

  std::vector<Json> events;
  const Deadline deadline(kLongestRun);
  try {
    off_t offset = 0;
    for (bool has_ended = false; !has_ended;) {
      has_ended = !process || process->ended_within(200ms);
      const std::vector<Json> fresh = read_events(folder / kEventsFile, offset);
      events.insert(events.end(), fresh.begin(), fresh.end());
      if (watch) watch(fresh);
      if (deadline.passed())
        throw Error(ErrorKind::failed, "OpenTofu has not finished after {}", format_duration(kLongestRun));
    }
  } catch (...) {
    if (process) interrupt(*process);
    reap();
    throw;
  }
  const int code = reap();
  if (code == 0) return events;
  Strings nodes;
  std::string why = errors_in(events, cloud_.name(), nodes);
  if (why.empty()) {
    why = fmt::format("OpenTofu ended with status {}: {}", code,
                      last_line(os::read_file(fmt::format("/proc/self/fd/{}", errors.get()))));
  }
  throw Error(ErrorKind::failed, "{}", why).about(nodes);
}

std::vector<Json> Tofu::outlast(const os::Path& folder) {
  const auto process = os::Process::find(os::read_file_if_present(folder / kProcessFile).value_or(""));
  if (process && !process->ended_within(kLongestStop)) {
    throw Error(ErrorKind::failed, "the OpenTofu of an earlier command still runs, as process {}", process->pid())
        .next("wait for it, or end it");
  }
  off_t offset = 0;
  return read_events(folder / kEventsFile, offset);
}

}  // namespace slipway::cloud
