#include "node/agent/config_files.h"

#include <mutex>

#include "adapters/os/netlink.h"
#include "base/encoding.h"
#include "base/error.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"
#include "core/render/outside.h"
#include "node/host/ledger.h"
#include "node/host/state_file.h"

namespace slipway::agent {
namespace {

os::Path config_file() { return layout::kData + "/config.json"; }
os::Path previous_file() { return layout::kData + "/previous-config.json"; }
os::Path digests_file() { return layout::kData + "/secret-digests.json"; }

// Held from the writing of a secret to that of its digest, so that a new one is never taken for damage.
std::mutex secrets_mutex;
// By path, each as it last had its digest. They are not written to the disk a second time.
std::map<std::string, Secret> remembered_secrets;

std::optional<NodeConfig> read_config(const os::Path& file) {
  std::optional<NodeConfig> config;
  host::read_state_text(file, [&](const std::string& text) {
    auto decoded = decode_stored<NodeConfig>(text, file);
    if (decoded.cluster_id.empty() || decoded.node.addresses.empty() || decoded.certificates.empty() ||
        decoded.proxy.frontends.empty())
      throw Error(ErrorKind::failed, "{} is no node's config", file.native());
    config = std::move(decoded);
  });
  return config;
}

bool has_digest(const std::string& path, const std::string& digest) {
  return sha256_hex(os::read_file_if_present(path).value_or("")) == digest;
}

void replace_config(const NodeConfig& config) {
  const auto old = saved_config();
  if (old && (old->proxy != config.proxy || old->era != config.era)) os::remove_tree(saved_backends());
  // It is bound to the node's address.
  if (old && old->node.addresses != config.node.addresses) {
    os::Netlink netlink;
    if (const auto tunnel = netlink.find_link(layout::kTunnel)) netlink.remove_link(*tunnel);
  }
  host::write_state(config_file(), encode_stored(config));
}

// Forwarding makes a link ignore them, and the host would lose the default route that it has from them.
void keep_router_advertisements() {
  const os::Path links = "/proc/sys/net/ipv6/conf";
  const auto value_of = [](const os::Path& file) {
    return std::string(trim(os::read_file_if_present(file).value_or("")));
  };
  if (value_of(links / "all/forwarding") != "0") return;
  for (const std::string& link : os::list_directory(links)) {
    if (link != "all" && link != "default" && value_of(links / link / "accept_ra") == "1")
      os::write_setting(links / link / "accept_ra", "2");
  }
}

}  // namespace

os::Path saved_backends() { return layout::kData + "/backends.json"; }

std::optional<NodeConfig> saved_config() { return read_config(config_file()); }

std::optional<NodeConfig> previous_config() { return read_config(previous_file()); }

bool is_config_damaged() { return !saved_config() && os::exists(config_file()); }

StringMap secret_digests() { return host::read_state<StringMap>(digests_file()).value_or(StringMap{}); }

Strings damaged_secrets() {
  const std::scoped_lock lock(secrets_mutex);
  const StringMap digests = secret_digests();
  std::erase_if(remembered_secrets, [&](const auto& secret) { return !digests.contains(secret.first); });
  Strings damaged;
  for (const auto& [path, digest] : digests) {
    Secret content(os::read_file_if_present(path).value_or(""));
    if (sha256_hex(content.reveal()) == digest) {
      remembered_secrets[path] = std::move(content);
    } else {
      damaged.push_back(path + (os::exists(path) ? " was changed" : " is missing"));
    }
  }
  return damaged;
}

void repair_secrets() {
  const std::scoped_lock lock(secrets_mutex);
  for (const auto& [path, digest] : secret_digests()) {
    const auto known = remembered_secrets.find(path);
    if (known != remembered_secrets.end() && !has_digest(path, digest) && sha256_hex(known->second.reveal()) == digest)
      os::write_file(path, known->second.reveal(), 0600);
  }
}

void save_config(const protocol::Delivery& delivery) {
  const std::scoped_lock lock(secrets_mutex);
  StringMap digests;
  for (const SecretFile& file : delivery.secrets) {
    os::update_file(file.path, file.content.reveal(), 0600, os::Durable::yes);
    remembered_secrets[file.path] = file.content;
    digests[file.path] = sha256_hex(file.content.reveal());
  }
  // The cluster's keys are never taken away by a config. Credentials for the outside are, once the spec drops them.
  for (const auto& [path, digest] : secret_digests()) {
    if (digests.contains(path)) continue;
    if (render::is_outside_secret(path)) {
      os::remove_tree(path);
    } else {
      digests[path] = digest;
    }
  }
  if (!digests.empty() || os::exists(digests_file())) host::write_state(digests_file(), encode_stored(digests));
  if (!saved_config()) {
    // A trial whose config is lost can be neither kept nor undone.
    host::remove_state(previous_file());
  } else if (delivery.trial == Trial::yes && !previous_config()) {
    host::write_state(previous_file(), os::read_file(config_file()));
  }
  replace_config(delivery.config);
}

void keep_config() { host::remove_state(previous_file()); }

bool revert_config() {
  const auto previous = previous_config();
  if (previous) replace_config(*previous);
  host::remove_state(previous_file());
  return previous.has_value();
}

Strings install(const NodeConfig& config) {
  if (config.sysctls.contains("net/ipv6/conf/all/forwarding")) keep_router_advertisements();
  Strings failures = host::settle(config);
  // containerd and the kubelet watch these only if they are there when they start.
  for (const std::string& folder : {layout::kCniConfig, layout::kStaticPods}) os::make_directories(folder);
  return failures;
}

Strings drift_from(const NodeConfig& config) {
  Strings drift = host::drift_from(config);
  std::ranges::move(damaged_secrets(), std::back_inserter(drift));
  for (const std::string& path : staged_paths(config)) {
    if (!os::exists(path)) drift.push_back(path + " is missing");
  }
  return drift;
}

}  // namespace slipway::agent
