#include "node/agent/programs.h"

#include <unistd.h>

#include "adapters/os/process.h"
#include "adapters/supervisor/logs.h"
#include "base/encoding.h"
#include "base/error.h"
#include "core/model/layout.h"
#include "core/render/blend.h"
#include "node/agent/config_files.h"

namespace slipway::agent {
namespace {

// Holds the program's path in an agent that was handed over to.
constexpr const char* kChosen = "SLIPWAY_AGENT";

os::Path upgrade_link() { return layout::kData + "/agent"; }

void verify(const os::Path& staged) {
  const std::string wanted = staged.parent_path().filename();
  if (const std::string found = os::sha256_of_file(staged); found != wanted) {
    throw Error(ErrorKind::failed, "the staged {} has SHA-256 {}, and not {}", staged.filename().native(), found,
                wanted);
  }
}

}  // namespace

void rehearse(const NodeConfig& next) {
  const NodeConfig now = saved_config().value_or(NodeConfig{});
  for (const auto& [link, target] : next.links) {
    if (!now.links.contains(link) || now.links.at(link) != target) verify(target);
  }
  for (const Image& image : next.images) {
    if (std::ranges::count(now.images, image) == 0) verify(layout::asset(image.sha256, "image.tar"));
  }
  for (const Component& component : next.components) {
    const Component* old = now.find(component.name);
    if (old == nullptr || old->argv.front() != component.argv.front()) verify(component.argv.front());
    if (old != nullptr && old->argv == component.argv) continue;
    // Each of them parses every flag before it prints its version and exits.
    Strings argv = component.argv;
    argv.emplace_back("--version");
    const os::Output output = os::run({argv}, 2min);
    if (output.code == 0) continue;
    throw Error(ErrorKind::invalid, "{} {} refuses its flags: {}", component.name, component.version,
                supervisor::last_error_line(output.err));
  }
}

Strings damaged_programs(const NodeConfig& config, const NodeStatus& status) {
  Strings damaged;
  for (const Component& component : config.components) {
    const ComponentStatus* seen = status.find(component.name);
    const os::Path program = component.argv.front();
    if (seen == nullptr || seen->state != ComponentState::crashing || !os::exists(program) ||
        os::sha256_of_file(program) == program.parent_path().filename())
      continue;
    damaged.push_back(program);
    ::unlink(program.c_str());
  }
  return damaged;
}

const std::string& own_build() {
  static const std::string digest = os::sha256_of_file("/proc/self/exe");
  return digest;
}

os::Path verified_agent(const std::string& sha256) {
  if (!is_sha256_hex(sha256)) throw Error(ErrorKind::invalid, "a program is named by its SHA-256");
  os::Path program = layout::asset(sha256, "slipway");
  verify(program);
  os::run_checked({{program, "version"}}, 30s);
  return program;
}

void become_agent(const os::Path& program) {
  ::setenv(kChosen, program.c_str(), 1);
  ::execl(program.c_str(), program.c_str(), "agent", nullptr);
  throw_errno("run", program.native());
}

void hand_over_to_upgrade() {
  if (os::environment(kChosen).empty() && os::exists(upgrade_link()))
    become_agent(std::filesystem::read_symlink(upgrade_link()));
}

void confirm_upgrade() {
  if (const std::string program = os::environment(kChosen); !program.empty()) os::update_link(upgrade_link(), program);
}

}  // namespace slipway::agent
