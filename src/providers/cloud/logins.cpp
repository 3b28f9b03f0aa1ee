// How ssh reaches and recognises the machines, and the first login to each.
#include <sys/stat.h>
#include <unistd.h>

#include "adapters/os/user.h"
#include "base/error.h"
#include "base/parallel.h"
#include "core/render/cloud.h"
#include "providers/cloud/provider.h"

namespace slipway::cloud {
namespace {

constexpr Duration kLongestBoot = 15min;

const std::string kMakeHostKey =
    R"(set -e; [ -s "$1.new.pub" ] || { rm -f "$1.new"; ssh-keygen -q -t ed25519 -N '' -C '' -f "$1.new"; }; sync; cat "$1.new.pub")";
// The unit has one name or the other, or sshd starts for each connection.
const std::string kTakeHostKey =
    R"(set -e; rm "$1.new.pub"; mv "$1.new" "$1"; sync; for unit in ssh sshd; do )"
    R"(if systemctl --quiet is-active $unit.service; then exec systemctl reload-or-restart $unit.service; fi; done)";
// cloud-init may hold the package manager, and its failures need not be ours.
const std::string kAwaitBoot =
    R"(if command -v cloud-init >/dev/null; then cloud-init status --wait >/dev/null || :; fi; )"
    R"([ ! -e "/etc/systemd/system/$1" ] || systemctl start "$1" || )"
    R"({ journalctl --unit="$1" --output=cat | grep -v "$1" | tail -n 1 >&2; exit 1; })";
const std::string kWriteFile = R"(set -e; cat >"$1.new"; chmod 644 "$1.new"; sync "$1.new"; mv "$1.new" "$1")";

// No entry of the caller's own config is likely to be for such a name.
std::string alias_of(const std::string& name) { return name + std::string(ssh::kAliasSuffix); }

}  // namespace

SshKey Provider::new_key() {
  const os::TempDir folder;
  const os::Path file = folder.path() / "key";
  os::run_checked({{"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", file}}, 1min);
  return {std::string(trim(os::read_file(file.native() + ".pub"))), Secret(os::read_file(file))};
}

void Provider::write_logins() {
  const CloudKeys keys = keys_.get().value_or(CloudKeys{});
  // It is on no disk, and ssh reads it through this process.
  if (!login_key_ && !keys.login.public_key.empty()) {
    login_key_ = os::memory_file(keys.login.key.reveal());
    checked(::fchmod(login_key_.get(), 0600), "protect the login key");
  }
  std::string config;
  std::string known;
  for (const auto& [name, machine] : record_.get().machines) {
    const auto address = IpAddress::parse(machine.public_address.empty() ||
                                                  (spec_.provider.cloud.topology != Topology::open && name != kBastion)
                                              ? machine.address
                                              : machine.public_address);
    if (!address) continue;
    config += fmt::format("Host {0}\n  HostName {1}\n  HostKeyAlias {0}\n", alias_of(name), address->str());
    if (spec_.provider.cloud.topology == Topology::bastion && name != kBastion)
      config += "  ProxyJump " + alias_of(kBastion) + "\n";
    Strings trusted = machine.host_keys;
    if (!machine.ready && keys.first_boot.contains(name)) trusted.push_back(keys.first_boot.at(name).public_key);
    for (const std::string& key : trusted) known += alias_of(name) + " " + key + "\n";
  }
  const os::Path known_hosts = sockets_.path() / "known_hosts";
  config += fmt::format(
      "Host {}\n  User {}\n  Port 22\n  UserKnownHostsFile {}\n  GlobalKnownHostsFile /dev/null\n  "
      "StrictHostKeyChecking yes\n"
      "  HostKeyAlgorithms ssh-ed25519\n  UpdateHostKeys no\n  CheckHostIP no\n  BatchMode yes\n  ConnectTimeout 10\n"
      "  ControlPath none\n  ForwardAgent no\n",
      alias_of("*"), kCloudUser, known_hosts.native());
  if (login_key_)
    config += fmt::format("  IdentitiesOnly yes\n  IdentityFile /proc/{}/fd/{}\n", ::getpid(), login_key_.get());
  // For a proxy on the way, and for the identity of someone who has one of authorizedKeys.
  const os::Path own = os::invoking_home() / ".ssh/config";
  struct stat file {};
  if (::stat(own.c_str(), &file) == 0 && file.st_uid == ::geteuid())
    config += fmt::format("Match all\nInclude \"{}\"\n", own.native());
  os::write_file(known_hosts, known, 0600, os::Durable::no);
  os::write_file(spec_.provider.ssh.config_file, config, 0600, os::Durable::no);
}

void Provider::relogin(const std::string& name) {
  const CloudMachine machine = record_.get().machines.at(name);
  const auto address = IpAddress::parse(machine.address);
  if (!address) throw Error(ErrorKind::failed, "the cloud gave {} no address", name);
  forget(name);
  remember({.name = name, .address = alias_of(name), .node_addresses = {*address}, .placement = machine.placement});
}

void Provider::await_login(const std::string& name) {
  relogin(name);
  std::string failure;
  const bool answers = poll_until(kLongestBoot, [&] {
    around_.check_lock();
    try {
      return run(name, {"true"}, 1min), true;
    } catch (const Error& error) {
      failure = error.what();
      if (tools_.interrupted())
        throw Error(ErrorKind::cancelled, "interrupted at a safe point").next("the same command resumes");
      return sleep_for(500ms), false;
    }
  });
  if (answers) return;
  throw Error(ErrorKind::failed, "it has taken no login after {}: {}", format_duration(kLongestBoot), failure)
      .next(
          "check that access.ssh has this machine's address, and that the image reads the kind of user data that "
          "machine.userData names");
}

// Whoever can read the user data, as any pod may, has the first host key. So it serves only to hand over to another.
void Provider::secure(const std::string& name) {
  if (record_.get().machines.at(name).ready) return;
  tools_.progress.update(name, "waiting for it to boot");
  await_login(name);
  const Strings made = words(run(name, {"sh", "-c", kMakeHostKey, "sh", render::kCloudHostKey}, 1min));
  if (made.size() != 2 || made[0] != "ssh-ed25519") throw Error(ErrorKind::failed, "it made no host key");
  const std::string key = join(made, " ");
  edit([&](CloudRecord& record) { record.machines.at(name).host_keys.push_back(key); });
  run(name, {"sh", "-c", kTakeHostKey, "sh", render::kCloudHostKey}, 1min);
  edit([&](CloudRecord& record) {
    record.machines.at(name).host_keys = {key};
    record.machines.at(name).ready = true;
  });
  await_login(name);
}

void Provider::await_boot(const std::string& name) {
  tools_.progress.update(name, "waiting for cloud-init and its volumes");
  run(name, {"sh", "-c", kAwaitBoot, "sh", render::kVolumesUnit}, 2 * kLongestBoot);
}

Strings Provider::lacking_keys() const {
  Strings names;
  for (const auto& [name, machine] : record_.get().machines) {
    if (machine.ready && !machine.released && machine.authorized_keys != spec_.provider.cloud.authorized_keys)
      names.push_back(name);
  }
  return names;
}

void Provider::hand_out_keys() {
  const Strings names = lacking_keys();
  const std::string text = join(render::authorized_keys(spec_, keys_.get().value()), "\n") + "\n";
  const auto give = [&](size_t i) {
    try {
      converse(*connection(names[i]).start({"sh", "-c", kWriteFile, "sh", render::kCloudAuthorizedKeys}), text, 1min);
    } catch (const Error& error) {
      return tools_.progress.warn(fmt::format("{} still has its earlier authorized keys: {}", names[i], error.what()));
    }
    edit([&](CloudRecord& record) {
      record.machines.at(names[i]).authorized_keys = spec_.provider.cloud.authorized_keys;
    });
  };
  parallel_for(names.size(), give, ssh::kAtOnce);
}

}  // namespace slipway::cloud
