// The rules for providers, hosts, and what groups put on their nodes.
#include <set>

#include "base/json.h"
#include "core/spec/binding.h"
#include "core/spec/checks.h"

namespace slipway::spec {
namespace {

void check_outside_cluster(const Review& review, const IpAddress& address, const std::string& path) {
  const NetworkSpec& network = review.spec.network;
  for (const auto& [field, ranges] : {std::pair{"spec.network.podCIDRs", &network.pod_cidrs},
                                      std::pair{"spec.network.serviceCIDRs", &network.service_cidrs}}) {
    for (const Cidr& range : *ranges) {
      if (!review.sound(field) || !range.contains(address)) continue;
      review.findings.add(review.at(path), "{} lies inside {}; move that range", review.cite(path, address.str()),
                          review.cite(field, range.str()));
    }
  }
}

// No two hosts share a name, a way in or an address.
class Claims {
 public:
  explicit Claims(const Review& review) : review_(review) {}

  void claim(const std::string& kind, const std::string& value, const std::string& path) {
    const auto [first, is_free] = owners_.emplace(kind + " " + value, path);
    if (is_free || !review_.sound(path)) return;
    review_.findings.add(review_.at(path), "{}: {} is also {}; give each its own {}", path, value, first->second, kind);
  }

 private:
  const Review& review_;
  StringMap owners_;
};

void check_host(const Review& review, const Host& host, const std::string& path, Claims& claims) {
  if (!review.sound(path)) return;
  claims.claim("name", host.name, path + ".name");
  claims.claim("host", host.address + (host.port ? fmt::format(" port {}", *host.port) : ""), path + ".address");
  const auto reached = IpAddress::parse(host.address);
  if (reached && host.node_addresses.empty()) check_outside_cluster(review, *reached, path + ".address");
  const std::string field = path + ".nodeAddress";
  std::set<Family> families;
  for (const IpAddress& address : host.node_addresses) {
    claims.claim("address", address.str(), field);
    check_outside_cluster(review, address, field);
    if (address.is_loopback() || address.is_unspecified()) {
      review.findings.add(review.at(field), "{}: no other node could reach {}; name the host's own address", field,
                          address.str());
    } else if (!families.insert(address.family()).second) {
      review.findings.add(review.at(field), "{} has two {} addresses; give one a family", field,
                          family_name(address.family()));
    } else if (review.sound("spec.network") && !of_family(review.spec.network.pod_cidrs, address.family())) {
      review.findings.add(review.at(field), "{}: {} is {}, which spec.network.podCIDRs lacks; remove it", field,
                          address.str(), family_name(address.family()));
    }
  }
}

void check_file(const Review& review, const NodeGroup& group, const GroupFile& file, const std::string& path) {
  if (!review.sound(path)) return;
  const auto refuse = [&](std::string_view problem) { review.findings.add(review.at(path), "{} {}", path, problem); };
  if (file.url.empty() == !review.origins.given(path + ".content")) {
    refuse("needs content or url, and not both; give one");
  } else if (!file.url.empty() && file.sha256.empty()) {
    refuse("has a url but no sha256; add the digest that sha256sum prints");
  } else if (file.url.empty() && !(file.sha256 + file.member).empty()) {
    refuse("has sha256 or member, which go with url; remove them");
  } else if ((file.path == "/etc/hosts" && !group.host_aliases.empty()) ||
             (file.path == "/etc/resolv.conf" && group.cluster_dns)) {
    refuse("is a file that hostAliases or clusterDNS adds to; keep one of the two");
  }
}

void check_static_pods(const Review& review, const NodeGroup& group, const std::string& list) {
  std::set<std::string> seen;
  for (size_t i = 0; i < group.static_pods.size(); ++i) {
    const std::string path = item_path(list, i);
    if (!review.sound(path)) continue;
    const Json pod = parse_json(group.static_pods[i].json);
    const std::string name = dig_text(pod, "/metadata/name");
    const std::string space = dig_text(pod, "/metadata/namespace");
    const Json& containers = dig(pod, "/spec/containers");
    if (dig_text(pod, "/apiVersion") != "v1" || dig_text(pod, "/kind") != "Pod" || !containers.is_array() ||
        containers.empty()) {
      review.findings.add(review.at(path), "{} is not a Pod; give it apiVersion: v1, kind: Pod and spec.containers",
                          path);
    } else if (!is_dns_label(name) || !(space.empty() || is_dns_label(space))) {
      review.findings.add(review.at(path),
                          "{} has no valid metadata.name or namespace; use lower-case letters, digits and hyphens",
                          path);
    } else if (!seen.insert(space + "/" + name).second) {
      review.findings.add(review.at(path), "{}: duplicate pod {}; rename one", path, name);
    }
  }
}

}  // namespace

void check_hosts(const Review& review) {
  const Spec& spec = review.spec;
  Strings given = {"local", "ssh"};
  given.insert(given.end(), cloud_names().begin(), cloud_names().end());
  std::erase_if(given, [&](const std::string& name) { return !review.origins.given("spec.provider." + name); });
  const bool has_both = given.size() > 1;
  if (has_both) {
    review.findings.add(review.at("spec.provider." + given[0], "spec.provider." + given[1]),
                        "spec.provider has both {} and {}; keep one, or set the other to null in the overlay", given[0],
                        given[1]);
  }
  const bool is_settled = !has_both && review.sound("spec.provider.local");
  Claims claims(review);
  for (size_t i = 0; i < spec.node_groups.size(); ++i) {
    const NodeGroup& group = spec.node_groups[i];
    const std::string path = item_path("spec.nodeGroups", i);
    const std::string wrong = path + (spec.lists_hosts() ? ".count" : ".hosts");
    if (is_settled && group.pool.empty() && review.origins.given(wrong)) {
      review.findings.add(review.at(wrong), "{} is not for the {} provider; use {}", wrong,
                          provider_name(spec.provider), spec.lists_hosts() ? "hosts, or add a pool" : "count");
    }
    for (size_t n = 0; group.hosts && n < group.hosts->size(); ++n)
      check_host(review, (*group.hosts)[n], item_path(path + ".hosts", n), claims);
    for (size_t n = 0; n < group.files.size(); ++n)
      check_file(review, group, group.files[n], item_path(path + ".files", n));
    check_static_pods(review, group, path + ".staticPods");
  }
  for (size_t i = 0; i < spec.api.virtual_ip.addresses.size(); ++i) {
    const std::string path = item_path("spec.api.virtualIP.addresses", i);
    if (!review.sound(path)) continue;
    claims.claim("address", spec.api.virtual_ip.addresses[i].address.str(), path);
    check_outside_cluster(review, spec.api.virtual_ip.addresses[i].address, path);
  }
}

}  // namespace slipway::spec
