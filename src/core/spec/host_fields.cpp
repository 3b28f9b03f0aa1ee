#include "core/spec/host_fields.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/json.h"
#include "core/spec/cloud_fields.h"
#include "core/spec/findings.h"
#include "core/spec/named_file.h"
#include "core/spec/names.h"
#include "core/spec/types.h"
#include "core/spec/withheld.h"

namespace slipway::spec {
namespace {

bool is_made_of(std::string_view text, std::string_view extra) {
  return !text.empty() && text[0] != '-' && std::ranges::all_of(text, [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || extra.find(c) != std::string_view::npos;
  });
}

// These become arguments of ssh, which may hand them to a ProxyCommand's shell.
std::string ssh_word(const std::string& typed, std::string_view extra, std::string_view example) {
  if (is_made_of(trim(typed), extra)) return std::string(trim(typed));
  throw Error(ErrorKind::invalid, "{} is not valid; write {}", in_quotes(typed), example);
}

Binding ssh_user(std::string& value) {
  return checked_text(value, "name", [](const std::string& typed) { return ssh_word(typed, "._-@", "a user's name"); });
}

std::string ssh_address(const std::string& typed) {
  if (const auto parsed = IpAddress::parse(trim(typed))) return parsed->str();
  return ssh_word(typed, "._-", "an IP address, a DNS name or an SSH alias; `user` and `port` are fields of their own");
}

// "~/" is kept, so that one spec serves each member of a team.
Binding own_path(std::string& value) {
  Binding binding = checked_text(value, "path", [](const std::string& typed) { return typed; });
  binding.locate = [&value](const std::string& folder) {
    if (!value.starts_with("~/")) value = absolute_path(value, folder);
  };
  return binding;
}

Binding host(Host& spec) {
  const auto name = [](const std::string& typed) { return canonical_name("node name", typed); };
  Section section;
  section.add("name", checked_text(spec.name, "name", name), "The node's name.", kRequired)
      .add("address", checked_text(spec.address, "text", ssh_address), "What ssh connects to.", kRequired)
      .add("user", ssh_user(spec.user), "In place of the provider's.")
      .add("port", port(spec.port), "In place of the provider's.")
      .add("nodeAddress", keyed_by(spec.node_addresses, or_one(list(spec.node_addresses, address))),
           "The address that other nodes use, or one for each family. See [Hosts](hosts.md#addresses) when absent.");
  add_placement(section, spec.placement);
  return section;
}

Binding interface_address(Cidr& value) {
  const auto set = [&value](const std::string& typed) {
    const auto alone = IpAddress::parse(typed);
    const auto parsed = alone ? Cidr{*alone, alone->bits()} : Cidr::parse(typed);
    if (!parsed || parsed->address.is_loopback() || parsed->address.is_unspecified())
      throw Error(ErrorKind::invalid, "{} is not a host's address; write one such as 192.0.2.100/24", in_quotes(typed));
    value = *parsed;
  };
  return {.type = "address/prefix", .set = set, .get = [&value] { return value.str(); }};
}

std::string link_name(const std::string& typed) {
  if (is_made_of(typed, "._-") && typed.size() < 16) return typed;
  throw Error(ErrorKind::invalid, "{} is not an interface's name; write one such as eth0", in_quotes(typed));
}

std::string host_path(const std::string& typed) {
  if (!typed.starts_with('/') || typed.ends_with('/') || is_one_of("..", split(typed, '/')))
    throw Error(ErrorKind::invalid, "{} is not a file's absolute path; write one such as /etc/motd", in_quotes(typed));
  std::string path = absolute_path(typed, "/");
  for (const std::string& folder : words("/proc /sys /dev /etc/slipway /var/lib/slipway /run/slipway")) {
    if (!(path + "/").starts_with(folder + "/")) continue;
    throw Error(ErrorKind::invalid, "{} is {}; choose another place", folder,
                contains(folder, "slipway") ? "Slipway's own" : "the kernel's");
  }
  return path;
}

Binding file_mode(int& value) {
  const auto set = [&value](const std::string& typed) {
    const std::string digits = typed.starts_with("0o") ? typed.substr(2) : typed;
    if (digits.size() < 3 || digits.size() > 4 || digits.find_first_not_of("01234567") != std::string::npos)
      throw Error(ErrorKind::invalid, "{} is not a mode; write octal digits, such as 0644", in_quotes(typed));
    std::from_chars(digits.data(), digits.data() + digits.size(), value, 8);
  };
  return {.type = "octal mode", .set = set, .get = [&value] { return fmt::format("{:04o}", value); }};
}

Binding group_file(GroupFile& file) {
  const auto member = [](const std::string& typed) { return typed.starts_with("./") ? typed.substr(2) : typed; };
  Binding content = text(file.content);
  content.is_set = [&file] { return file.url.empty(); };
  return Section()
      .add("path", checked_text(file.path, "path", host_path), "Where it goes.", kRequired)
      .add("mode", file_mode(file.mode), "Its permissions. It belongs to root.")
      .add("content", std::move(content), "Its text.")
      .add("url", asset_url(file.url), "In place of `content`: an http, https or file URL. Needs `sha256`.")
      .add("sha256", sha256(file.sha256), "The digest of what `url` gives.")
      .add("member", checked_text(file.member, "path", member), "Its path inside the tar archive that `url` gives.");
}

void check_sysctl_name(const std::string& name) {
  if (is_made_of(name, "._-/") && name.find_first_of("./") != std::string::npos && !is_one_of("", split(name, '.')) &&
      !is_one_of("", split(name, '/')))
    return;
  throw Error(ErrorKind::invalid, "{} is not a sysctl; write one such as net.core.somaxconn", in_quotes(name));
}

Binding sysctl_value(std::string& value) {
  return checked_text(value, "text", [](const std::string& typed) {
    if (trim(typed).empty()) throw Error(ErrorKind::invalid, "it has no value; write one, or remove it");
    return join(words(typed), " ");
  });
}

Binding static_pod(FreeForm& pod) {
  Binding binding = free_form(pod);
  binding.file_kind = "Pod";
  binding.withhold = [&pod] {
    const Json name = {{"name", dig_text(parse_json(pod.json), "/metadata/name")}};
    // In the order that the reader sorts keys into.
    pod.json = compact({{kWithheld, true}, {"apiVersion", "v1"}, {"kind", "Pod"}, {"metadata", name}});
  };
  return binding;
}

Binding host_alias(HostAlias& alias) {
  return Section()
      .add("address", address(alias.address), "What the names stand for.", kRequired)
      .add("names", or_one(non_empty(list(alias.names, dns_name))), "DNS names.", kRequired);
}

}  // namespace

Binding ssh_provider(SshProviderSpec& spec) {
  const auto jump = [](const std::string& typed) { return ssh_word(typed, "._-@:,[]", "[USER@]HOST[:PORT]"); };
  return Section()
      .add("user", ssh_user(spec.user), "Root, or a user with passwordless sudo.")
      .add("port", port(spec.port), "Where sshd listens.")
      .add("identityFile", own_path(spec.identity_file), "A private key. The path may start with `~/`.")
      .add("knownHostsFile", own_path(spec.known_hosts_file), "The hosts' keys. A host that it lacks is refused.")
      .add("configFile", own_path(spec.config_file), "In place of `~/.ssh/config`.")
      .add("jumpHost", checked_text(spec.jump_host, "text", jump), "As ssh's `-J` takes it.")
      .add("nodeCIDRs", keyed_by(spec.node_cidrs, ranges(spec.node_cidrs)),
           "For hosts with no `nodeAddress`: the networks that their node addresses are taken from.");
}

Binding virtual_ip(VirtualIpSpec& spec) {
  return keyed_by(spec.addresses, Section()
                                      .add("addresses", non_empty(list(spec.addresses, interface_address)),
                                           "Free addresses on the controllers' network.", kRequired)
                                      .add("interface", checked_text(spec.interface, "name", link_name),
                                           "The one with the node's address when absent.")
                                      .add("routerID", integer(spec.router_id, 1, 255),
                                           "VRRP's id. No other router on that network may have it."));
}

Binding existing_provider(ExistingProviderSpec& spec) {
  return Section()
      .add("kubeconfig", own_path(spec.kubeconfig), "`$KUBECONFIG`, or `~/.kube/config`, when absent.")
      .add("context", keyed_by(spec.context, harmless_text(spec.context)), "The current one when absent.");
}

Binding hosts(std::optional<std::vector<Host>>& values) { return optional_list(values, host, {"name"}); }

void add_host_settings(Section& section, NodeGroup& group) {
  section.add("files", list(group.files, group_file, {"path"}), "Files for its nodes.")
      .add("sysctls", map(group.sysctls, check_sysctl_name, sysctl_value), "Kernel settings for its nodes.")
      .add("staticPods", list(group.static_pods, static_pod),
           "Pod manifests, or their files' paths, that each of its kubelets runs.")
      .add("hostAliases", list(group.host_aliases, host_alias), "Lines for its nodes' /etc/hosts.")
      .add("clusterDNS", boolean(group.cluster_dns), "Lets programs on its hosts resolve the cluster's names.");
}

void settle_provider(Spec& spec, const Origins& origins) {
  const bool lists_hosts =
      std::ranges::any_of(spec.node_groups, [](const NodeGroup& group) { return group.hosts || !group.pool.empty(); });
  for (NodeGroup& group : spec.node_groups) {
    if (group.scales()) group.count = group.autoscale.min;
  }
  if (lists_hosts && !origins.given("spec.provider.local") && !spec.is_existing() && !spec.in_cloud())
    spec.provider.kind = ProviderKind::ssh;
  if (!spec.on_hosts()) return;
  if (!origins.given("spec.network.encapsulation")) spec.network.encapsulation = Encapsulation::vxlan;
  if (spec.in_cloud()) return settle_cloud(spec, origins);
  for (NodeGroup& group : spec.node_groups) {
    if (!group.pool.empty()) continue;
    if (!group.hosts) group.hosts.emplace();
    group.count = static_cast<int>(group.hosts->size());
  }
}

}  // namespace slipway::spec
