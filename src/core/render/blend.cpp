#include "core/render/blend.h"

#include "core/model/layout.h"

namespace slipway::render {
namespace {

const NodeFile* file_at(const NodeConfig& config, const std::string& path) {
  const auto found = std::ranges::find(config.files, path, &NodeFile::path);
  return found == config.files.end() ? nullptr : &*found;
}

// The links to programs that change, and are tried out, together with a component.
Strings companions(const std::string& name) {
  Strings links;
  const auto add = [&](const std::string& folder, std::string_view programs) {
    for (const std::string& program : words(programs)) links.push_back(folder + "/" + program);
  };
  if (name == component::kEtcd) add(layout::kBin, "etcdctl etcdutl");
  if (name == component::kContainerd) {
    add(layout::kBin, "containerd-shim-runc-v2 ctr runc");
    add(layout::kCniBin, "bridge host-local portmap loopback");
  }
  return links;
}

bool runs_already(const NodeConfig& current, const NodeConfig& target, const Component& wanted) {
  for (const std::string& link : companions(wanted.name)) {
    if (target.links.contains(link) &&
        (!current.links.contains(link) || current.links.at(link) != target.links.at(link)))
      return false;
  }
  const Component* old = current.find(wanted.name);
  return old != nullptr && *old == wanted && std::ranges::all_of(wanted.restart_on, [&](const std::string& path) {
           const NodeFile* file = file_at(target, path);
           return file == nullptr || (file_at(current, path) != nullptr && *file_at(current, path) == *file);
         });
}

// HAProxy takes new backends as it runs.
ProxyConfig with_backends_of(ProxyConfig proxy, const ProxyConfig& other) {
  for (Frontend& frontend : proxy.frontends) {
    const auto twin = std::ranges::find(other.frontends, frontend.name, &Frontend::name);
    if (twin != other.frontends.end()) frontend.backends = twin->backends;
  }
  return proxy;
}

void keep_inputs(const NodeConfig& current, const Component& kept, NodeConfig& blended) {
  for (const std::string& path : kept.restart_on) {
    const NodeFile* old = file_at(current, path);
    if (old == nullptr) continue;
    const auto file = std::ranges::find(blended.files, path, &NodeFile::path);
    (file == blended.files.end() ? blended.files.emplace_back() : *file) = *old;
  }
  for (const std::string& link : companions(kept.name)) {
    blended.links.erase(link);
    if (current.links.contains(link)) blended.links[link] = current.links.at(link);
  }
}

// The one component that a node in service can lose.
const Component* dropped_proxy(const std::optional<NodeConfig>& current, const NodeConfig& target) {
  return current && target.leaves_services_to_others() ? current->find(component::kKubeProxy) : nullptr;
}

}  // namespace

Strings components_due(const std::optional<NodeConfig>& current, const NodeConfig& target) {
  Strings due;
  if (!current || with_backends_of(current->proxy, target.proxy) != target.proxy) due.push_back(component::kHaproxy);
  for (const Component& wanted : target.components) {
    if (!current || !runs_already(*current, target, wanted)) due.push_back(wanted.name);
  }
  if (dropped_proxy(current, target) != nullptr) due.push_back(component::kKubeProxy);
  return due;
}

NodeConfig blend(const std::optional<NodeConfig>& current, NodeConfig target, const Strings& take) {
  if (current && !is_one_of(component::kHaproxy, take)) target.proxy = with_backends_of(current->proxy, target.proxy);
  if (const Component* proxy = dropped_proxy(current, target); proxy != nullptr && !is_one_of(proxy->name, take))
    target.components.push_back(*proxy);
  for (Component& wanted : std::exchange(target.components, {})) {
    if (is_one_of(wanted.name, take)) {
      target.components.push_back(std::move(wanted));
    } else if (const Component* kept = current ? current->find(wanted.name) : nullptr) {
      target.components.push_back(*kept);
      keep_inputs(*current, *kept, target);
    }
  }
  return target;
}

NodeConfig without(NodeConfig config, const Strings& components) {
  std::erase_if(config.components, [&](const Component& entry) { return is_one_of(entry.name, components); });
  return config;
}

}  // namespace slipway::render
