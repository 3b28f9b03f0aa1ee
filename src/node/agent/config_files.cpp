#include "node/agent/config_files.h"

#include "adapters/os/netlink.h"
#include "base/encoding.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"
#include "core/render/outside.h"
#include "node/host/ledger.h"

namespace slipway::agent {
namespace {

os::Path config_file() { return layout::kData + "/config.json"; }
os::Path previous_file() { return layout::kData + "/previous-config.json"; }
os::Path digests_file() { return layout::kData + "/secret-digests.json"; }

template <typename T>
std::optional<T> read_saved(const os::Path& file) {
  const auto text = os::read_file_if_present(file);
  if (!text) return std::nullopt;
  return decode_stored<T>(*text, file);
}

void replace_config(const NodeConfig& config) {
  const auto old = saved_config();
  if (old && (old->proxy != config.proxy || old->era != config.era)) os::remove_tree(saved_backends());
  // It is bound to the node's address.
  if (old && old->node.addresses != config.node.addresses) {
    os::Netlink netlink;
    if (const auto tunnel = netlink.find_link(layout::kTunnel)) netlink.remove_link(*tunnel);
  }
  os::write_file(config_file(), encode_stored(config), 0600);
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

std::optional<NodeConfig> saved_config() { return read_saved<NodeConfig>(config_file()); }

std::optional<NodeConfig> previous_config() { return read_saved<NodeConfig>(previous_file()); }

void save_config(const protocol::Delivery& delivery) {
  StringMap digests;
  for (const SecretFile& file : delivery.secrets) {
    os::update_file(file.path, file.content.reveal(), 0600, os::Durable::yes);
    digests[file.path] = sha256_hex(file.content.reveal());
  }
  // The cluster's keys are never taken away by a config. Credentials for the outside are, once the spec drops them.
  for (const auto& [path, digest] : read_saved<StringMap>(digests_file()).value_or(StringMap{})) {
    if (digests.contains(path)) continue;
    if (render::is_outside_secret(path)) {
      os::remove_tree(path);
    } else {
      digests[path] = digest;
    }
  }
  if (!digests.empty() || os::exists(digests_file()))
    os::update_file(digests_file(), encode_stored(digests), 0600, os::Durable::yes);
  if (delivery.trial == Trial::yes && !os::exists(previous_file()) && os::exists(config_file())) {
    os::write_file(previous_file(), os::read_file(config_file()), 0600);
  }
  replace_config(delivery.config);
}

void keep_config() { os::remove_tree(previous_file()); }

bool revert_config() {
  const auto previous = previous_config();
  if (previous) replace_config(*previous);
  os::remove_tree(previous_file());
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
  const auto expect = [&](const std::string& path, bool same) {
    if (!same) drift.push_back(path + (os::exists(path) ? " was changed" : " is missing"));
  };
  for (const auto& [path, digest] : read_saved<StringMap>(digests_file()).value_or(StringMap{})) {
    expect(path, sha256_hex(os::read_file_if_present(path).value_or("")) == digest);
  }
  for (const Component& component : config.components)
    expect(component.argv.front(), os::exists(component.argv.front()));
  return drift;
}

}  // namespace slipway::agent
