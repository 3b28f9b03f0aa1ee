#include "adapters/backup/rehearsal.h"

#include <fcntl.h>

#include <csignal>

#include <sys/wait.h>
#include "adapters/etcd/snapshot.h"
#include "adapters/os/process.h"
#include "adapters/pki/stored_secret.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"
#include "core/model/layout.h"

namespace slipway::backup {
namespace {

// etcd makes a socket of this name in its working folder, which is private.
const std::string kClients = "unix://clients:0";
const std::string kPeers = "unix://peers:0";

class ScratchEtcd {
 public:
  ScratchEtcd(const EtcdPrograms& programs, os::Path folder) : programs_(programs), folder_(std::move(folder)) {
    const os::Fd log = os::open_file(folder_ / "log", O_WRONLY | O_CREAT);
    pid_ = os::spawn(
        {.argv = {programs.etcd, "--name=scratch", "--data-dir=data", "--listen-client-urls=" + kClients,
                  "--advertise-client-urls=" + kClients, "--listen-peer-urls=" + kPeers, "--quota-backend-bytes=-1"},
         .directory = folder_,
         .fds = {-1, log.get(), log.get()}});
  }
  ScratchEtcd(const ScratchEtcd&) = delete;
  ~ScratchEtcd() {
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }

  // The first key with that prefix, and how many there are.
  Json first(const std::string& prefix) const {
    const os::Command command{.argv = {programs_.etcdctl, "--endpoints=" + kClients, "--write-out=json", "get",
                                       "--prefix", "--limit=1", prefix},
                              .directory = folder_};
    os::Output output;
    const auto has_ended = [&] {
      siginfo_t ended{};
      return ::waitid(P_PID, pid_, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid != 0;
    };
    output.code = 1;
    poll_until(10min, [&] {
      if (os::exists(folder_ / "clients:0")) output = os::run(command, 1min);
      return output.code == 0 || has_ended();
    });
    if (output.code == 0) return parse_json(output.out);
    throw Error(ErrorKind::failed, "etcd does not run on it: {}", last_line(os::read_file(folder_ / "log")));
  }

 private:
  const EtcdPrograms& programs_;
  os::Path folder_;
  pid_t pid_ = 0;
};

}  // namespace

Rehearsal rehearse(const Contents& contents, const EtcdPrograms& programs, const std::string& prefix) {
  const os::Path folder = contents.snapshot.parent_path();
  etcd::restore({.era = unix_time(), .peer_urls = {{"scratch", kPeers}}, .tool = programs.restorer}, "scratch",
                contents.snapshot, folder / "data");
  const ScratchEtcd etcd(programs, folder);

  const std::string secrets = prefix + "/secrets/";
  Json found = etcd.first(secrets + layout::kNamespace + "/" + layout::kCanary);
  const bool is_canary = !dig(found, "/kvs").empty();
  if (!is_canary) found = etcd.first(secrets);
  if (dig(found, "/kvs").empty()) throw Error(ErrorKind::failed, "it has no Secret to read back");
  const Json& entry = found["kvs"][0];
  const std::string name = from_base64(dig_text(entry, "/key")).substr(secrets.size());
  const std::string plain =
      pki::decrypt_stored_secret(contents.state.keys.encryption, from_base64(dig_text(entry, "/value")));
  if (!contains(plain, is_canary ? layout::kCanaryText : split(name, '/').back()))
    throw Error(ErrorKind::failed, "its Secret {} does not read back as it was written", name);
  return {dig_number(etcd.first(prefix + "/"), "/count"), name};
}

}  // namespace slipway::backup
