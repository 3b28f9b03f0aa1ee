#include "node/agent/health.h"

#include "adapters/kube/client.h"
#include "adapters/os/dns.h"
#include "adapters/os/socket.h"
#include "base/error.h"
#include "core/model/layout.h"
#include "node/agent/etcd_member.h"
#include "node/agent/service_rules.h"

namespace slipway::agent {
namespace {

void check_component(const NodeConfig& config, const std::string& name) {
  if (name == component::kEtcd) {
    if (std::ranges::count(etcd_view(config).members, true, &EtcdMember::healthy) == 0)
      throw Error(ErrorKind::unavailable, "it cannot serve a quorum read");
  } else if (name == component::kHaproxy) {
    os::connect_tcp({IpAddress::loopback(), config.api_proxy_port}, 2s);
  } else if (const Component* found = config.find(name); found != nullptr && !found->health.empty()) {
    check_url(found->health, 3s);
  }
}

std::string label_in(std::string_view line, const std::string& name) {
  for (const char* before : {"{", ","}) {
    const std::string start = before + name + "=\"";
    if (const size_t at = line.find(start); at != std::string::npos)
      return split(line.substr(at + start.size()), '"').front();
  }
  return "";
}

}  // namespace

void check_url(const std::string& url, const Deadline& deadline) {
  const Strings parts = split(url, '/');
  const Endpoint endpoint = Endpoint::parse(parts.at(2)).value();
  http::Server server = http::server_at(endpoint, {os::read_file(layout::authority(authority::kKubernetes))});
  if (parts.front() == "http:") server.tls.reset();
  const http::Response response = http::Client(server).send({"GET", "/" + parts.at(3)}, deadline);
  if (response.ok()) return;
  // The apiserver lists its checks, and marks those that fail.
  Strings failed = split(response.body, '\n');
  std::erase_if(failed, [](const std::string& line) { return !line.starts_with("[-]"); });
  throw Error(ErrorKind::unavailable, "{} answers {} {}", url, response.status,
              failed.empty() ? last_line(response.body) : failed.front());
}

void check_health(const NodeConfig& config, const NodeStatus& status, const Strings& components) {
  for (const std::string& name : components) {
    if (name == component::kKubeProxy && config.leaves_services_to_others()) {
      if (has_old_service_rules()) throw Error(ErrorKind::unavailable, "kube-proxy's rules are still there");
      continue;
    }
    if (!status.runs(name)) throw Error(ErrorKind::unavailable, "{} is not running", name);
    try {
      check_component(config, name);
    } catch (const Error& error) {
      const std::string& last_words = status.find(name)->detail;
      throw Error(ErrorKind::unavailable, "{}: {}{}", name, error.what(),
                  last_words.empty() ? "" : "; it last failed with: " + last_words);
    }
  }
}

IpAddress resolve_api_service(const NodeConfig& config, const Deadline& deadline) {
  const IpAddress& server = config.dns_address;
  const std::string name = "kubernetes.default.svc." + config.dns_domain;
  try {
    // A question sent before kube-proxy has its rules is lost, and only one from a new port can be answered.
    const std::vector<IpAddress> found = os::query_dns({server, 53}, name, server.family(), deadline, 50ms);
    if (!found.empty()) return found.front();
  } catch (const Error& error) {
    throw Error(ErrorKind::unavailable, "DNS at {}: {}", server.str(), error.what());
  }
  throw Error(ErrorKind::unavailable, "DNS at {} has no address for {}", server.str(), name);
}

void check_dns(const NodeConfig& config) { resolve_api_service(config, 500ms); }

StringMap doomed_apis(const NodeConfig& config) {
  StringMap doomed;
  kube::node_client(config.apiserver_port, "steward", {}).stream("/metrics", 20s, [&](std::string_view line) {
    if (!line.starts_with("apiserver_requested_deprecated_apis{") || label_in(line, "removed_release").empty()) return;
    const std::string group = label_in(line, "group");
    doomed[fmt::format("{}{} {}", group.empty() ? "" : group + "/", label_in(line, "version"),
                       label_in(line, "resource"))] = label_in(line, "removed_release");
  });
  return doomed;
}

}  // namespace slipway::agent
