#include "node/agent/etcd_founding.h"

#include <mutex>

#include "adapters/os/files.h"
#include "base/error.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"
#include "node/host/state_file.h"

namespace slipway::agent {
namespace {

std::mutex founding_mutex;

os::Path pending_file() { return layout::kData + "/etcd-bootstrap.json"; }
os::Path obeyed_file() { return layout::kData + "/etcd-bootstrapped.json"; }

std::optional<EtcdBootstrap> read_bootstrap(const os::Path& file) { return host::read_state<EtcdBootstrap>(file); }

}  // namespace

bool has_etcd_data() { return !os::list_directory(layout::kEtcdData + "/member/wal").empty(); }

bool has_lost_etcd_data() {
  const std::scoped_lock lock(founding_mutex);
  return !read_bootstrap(pending_file()) && !has_etcd_data();
}

void check_founding_records() {
  const std::scoped_lock lock(founding_mutex);
  for (const os::Path& file : {pending_file(), obeyed_file()}) read_bootstrap(file);
}

void set_data_aside(const std::string& mark) {
  const os::Path member = layout::kEtcdData + "/member";
  if (!os::exists(member)) return;
  const os::Path aside = layout::kEtcdData + "/before-" + mark;
  os::make_directories(aside, 0700);
  os::move_path(member, aside / "member");
}

void accept_bootstrap(const EtcdBootstrap& bootstrap) {
  const std::scoped_lock lock(founding_mutex);
  const auto obeyed = read_bootstrap(obeyed_file());
  if (obeyed == bootstrap) return;
  if (obeyed || (has_etcd_data() && read_bootstrap(pending_file()) != bootstrap)) {
    throw Error(ErrorKind::conflict, "this node's etcd was already founded, with other members");
  }
  host::write_state(pending_file(), encode_stored(bootstrap));
}

void accept_joining(const EtcdBootstrap& joining, bool etcd_is_configured) {
  const std::scoped_lock lock(founding_mutex);
  if (read_bootstrap(obeyed_file()) == joining || read_bootstrap(pending_file()) == joining) return;
  if (etcd_is_configured) throw Error(ErrorKind::conflict, "this node's etcd has not been stopped");
  host::remove_state(pending_file());
  set_data_aside(joining.member);
  host::remove_state(obeyed_file());
  host::write_state(pending_file(), encode_stored(joining));
}

std::optional<Strings> etcd_start_flags() {
  const std::scoped_lock lock(founding_mutex);
  const auto pending = read_bootstrap(pending_file());
  if (has_etcd_data()) {
    if (pending) {
      host::write_state(obeyed_file(), encode_stored(*pending));
      host::remove_state(pending_file());
    }
    return Strings{};
  }
  if (!pending || read_bootstrap(obeyed_file()) || os::exists(obeyed_file())) return std::nullopt;
  Strings members;
  for (const auto& [name, url] : pending->peer_urls) members.push_back(name + "=" + url);
  if (!pending->member.empty())
    return Strings{"--initial-cluster=" + join(members, ","), "--initial-cluster-state=existing"};
  return Strings{"--initial-cluster=" + join(members, ","), "--initial-cluster-state=new",
                 "--initial-cluster-token=" + pending->token};
}

}  // namespace slipway::agent
