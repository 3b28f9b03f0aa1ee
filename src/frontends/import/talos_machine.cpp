// What a Talos config says of its own machine, and of how that reaches the outside.
#include <algorithm>

#include "base/address.h"
#include "base/error.h"
#include "base/toml.h"
#include "core/spec/findings.h"
#include "frontends/import/components.h"
#include "frontends/import/settings.h"
#include "frontends/import/talos.h"

namespace slipway::importing {
namespace {

bool is_within(const IpAddress& address, const Strings& subnets) {
  bool allowed = std::ranges::all_of(subnets, [](const std::string& subnet) { return subnet.starts_with('!'); });
  for (const std::string& subnet : subnets) {
    const auto range = Cidr::parse(subnet.substr(subnet.starts_with('!') ? 1 : 0));
    if (range && range->contains(address)) allowed = !subnet.starts_with('!');
  }
  return allowed;
}

void add_virtual_ip(Draft& draft, const Field& from, const std::vector<Cidr>& links) {
  const auto address = IpAddress::parse(from.text());
  if (!address) return from ? from.refuse("an IP address is expected here") : void();
  const auto link = std::ranges::find_if(links, [&](const Cidr& range) { return range.contains(*address); });
  draft.append("/api/virtualIP/addresses", Cidr{*address, link == links.end() ? address->bits() : link->prefix}.str(),
               from);
}

void addresses(Draft& draft, const TalosConfig& config, Machine& machine) {
  std::vector<Field> given;
  std::vector<Field> virtual_ips;
  for (const Field& device : config.main.at("machine.network.interfaces").items()) {
    // A new host would not have these.
    if (device["wireguard"] || device["dummy"].peek() == "true") continue;
    std::vector<Field> links = device["vlans"].items();
    links.insert(links.begin(), device);
    for (const Field& link : links) {
      for (const Field& address : link["addresses"].items()) given.push_back(address);
      if (link["cidr"]) given.push_back(link["cidr"]);
      virtual_ips.push_back(link.at("vip.ip"));
    }
  }
  for (const Field& part : config.parts) {
    if (!is_one_of(part["kind"].peek(), {"LinkConfig", "BondConfig", "BridgeConfig", "VLANConfig"})) continue;
    for (const Field& address : part["addresses"].items()) given.push_back(address["address"]);
  }
  for (const Field& part : config.all("Layer2VIPConfig")) virtual_ips.push_back(part["name"]);
  Strings subnets;
  const Field filter = config.find("machine.kubelet.nodeIP.validSubnets", "KubeNodeConfig", "nodeIP.validSubnets");
  for (const Field& subnet : filter.items()) subnets.push_back(subnet.peek());

  std::vector<Cidr> links;
  for (const Field& address : given) {
    const auto lone = IpAddress::parse(address.peek());
    const auto link = lone ? Cidr{*lone, lone->bits()} : Cidr::parse(address.peek());
    if (!link) address.refuse("an address such as 192.0.2.10/24 is expected here");
    links.push_back(*link);
    if (!machine.address.empty() || link->address.is_loopback() || !is_within(link->address, subnets)) continue;
    machine.address = link->address.str();
    address.take();
    filter.take();
  }
  if (machine.address.empty()) machine.address = config.address;
  if (filter) filter.leave_rest("on SSH hosts, provider.ssh.nodeCIDRs chooses the nodes' addresses");
  for (const Field& address : virtual_ips) add_virtual_ip(draft, address, links);
}

void containerd(Draft& draft, const Field& text) {
  if (const auto problem = toml_problem(text.text())) text.refuse("it " + spec::printable(*problem));
  const std::string earlier = dig_text(draft.spec, "/containerd/config");
  if (contains(earlier, text.text())) return;
  // Those sections came with containerd 2.0, and earlier releases would pass over them.
  if (contains(text.text(), "io.containerd.cri.v1"))
    return draft.ask("it is left out, since it is for containerd 2; write it for 1.7 as containerd.config", "", text);
  if (draft.source.secrets.found_in(std::string_view(text.text())))
    return draft.ask("it is left out, since it holds a secret; add it yourself", "", text);
  const std::string merged = earlier.empty() ? text.text() : merge_toml(earlier, text.text());
  if (const auto problem = toml_problem(merged)) text.refuse("with the earlier parts, it " + spec::printable(*problem));
  draft.at("/containerd/config") = merged;
  text.changed("it is merged into every node's containerd config");
}

void files(Draft& draft, const TalosConfig& config, const std::string& group) {
  for (const Field& file : config.main.at("machine.files").items()) {
    const std::string path = file["path"].text();
    const bool appends = file["op"].text() == "append";
    const auto mode = file["permissions"].number();
    if (path.starts_with("/etc/cri/conf.d/") && path.ends_with(".part")) {
      containerd(draft, file["content"]);
    } else if (appends && path.ends_with("/ca-certificates")) {
      draft.append("/trustedCAs", as_block(file["content"].text()), file);
    } else if (appends) {
      draft.ask("it is left out, since a file is written whole, and not appended to", "", file);
    } else {
      add_file(draft, group, path, file["content"].text(), mode, file);
    }
  }
  for (const Field& file : config.all("EtcFileConfig"))
    add_file(draft, group, "/etc/" + file["name"].text(), file["contents"].text(), file["mode"].number(), file);
  for (const Field& part : config.all("CRICustomizationConfig")) {
    part["name"].take();
    containerd(draft, part["content"]);
  }
  for (const Field& part : config.all("TrustedRootsConfig"))
    draft.append("/trustedCAs", as_block(part["certificates"].text()), part);
}

void kubelet(Draft& draft, const TalosConfig& config, const std::string& group) {
  for (const Field& section : {config.main.at("machine.kubelet"), config.one("KubeletConfig")}) {
    Component own(draft, "kubelet", group);
    own.flags(section["extraArgs"]);
    own.config(section.at("extraConfig config"));
    if (const Field seccomp = section["defaultRuntimeSeccompProfileEnabled"]; seccomp.is_true())
      draft.put(group + "/kubelet/config/seccompDefault", true, seccomp);
    section.leave_each("image extraMounts", kNoPod);
    section.leave_each("clusterDNS registerWithFQDN skipNodeRegistration disableManifestsDirectory",
                       "Slipway sets this itself");
  }
  for (const Field& label : config.find("machine.nodeLabels", "KubeNodeConfig", "labels").entries())
    add_label(draft, group, label.key(), label.text(), label);
  for (const Field& taint : config.find("machine.nodeTaints", "KubeNodeConfig", "taints").entries())
    add_taint(draft, group, taint.key() + (contains(taint.text(), ":") ? "=" : ":") + taint.text(), taint);
  for (const Field& pod : config.main.at("machine.pods").items()) draft.append(group + "/staticPods", pod.json(), pod);
  for (const Field& part : config.all("KubeStaticPodConfig"))
    draft.append(group + "/staticPods", part["pod"].json(), part);
}

void credentials(Draft& draft, const std::string& host, const Field& login) {
  if (!login) return;
  for (const char* key : {"password", "auth", "identityToken"}) {
    draft.source.secrets.add(login[key].text());
  }
  const std::string stored = draft.need_secret("registry-" + host, login);
  draft.put(draft.item("/registries", "host", host, login) + "/credentials/secret", stored);
  login.changed("its USER:PASSWORD is taken from the stored secret " + stored);
}

void tls(Draft& draft, const std::string& host, const Field& settings, bool in_base64) {
  if (const Field ca = settings["ca"]; !ca.peek().empty())
    draft.put(draft.item("/registries", "host", host, ca) + "/caFile",
              as_block(in_base64 ? decoded(ca).value_or("") : ca.text()), ca);
  settings["clientIdentity"].leave_secret("nodes show no certificate to a registry");
  if (const Field skips = settings["insecureSkipVerify"]; skips.is_true())
    draft.ask("a registry's certificate is always checked; give its CA as caFile", "", skips);
}

// Talos names the mirror's own host, and Slipway the registry that it mirrors.
Strings registries_at(const Draft& draft, const std::string& host) {
  Strings found;
  for (const Json& registry : draft.get("/registries")) {
    const auto is_there = [&](const Json& url) { return contains(url.get<std::string>() + "/", "//" + host + "/"); };
    if (std::ranges::any_of(dig(registry, "/mirrors"), is_there)) found.push_back(dig_text(registry, "/host"));
  }
  return found;
}

void trust(Draft& draft, const std::string& host, const Field& login, const Field& settings, bool in_base64) {
  credentials(draft, host, login);
  tls(draft, host, settings, in_base64);
  for (const std::string& mirrored : registries_at(draft, host)) {
    if (mirrored == host) continue;
    tls(draft, mirrored, settings, in_base64);
    if (login)
      draft.ask(fmt::format("the mirror {} has a password. Given as this registry's credentials, it would go to {} too",
                            host, mirrored),
                draft.item("/registries", "host", mirrored));
  }
}

}  // namespace

Machine talos_machine(Draft& draft, const TalosConfig& config) {
  const Field name = config.find("machine.network.hostname", "HostnameConfig", "hostname");
  Machine machine{add_group(draft, config.is_controller(), config.main.at("machine.type")), name.text(), "", "", name};
  addresses(draft, config, machine);
  files(draft, config, machine.group);
  kubelet(draft, config, machine.group);
  for (const Field& list : {config.main.at("machine.sysctls"), config.one("SysctlConfig")["params"]}) {
    for (const Field& setting : list.entries()) draft.copy(machine.group + "/sysctls" + step(setting.key()), setting);
  }
  for (const Field& host : config.list("machine.network.extraHostEntries", "StaticHostConfig"))
    add_host_alias(draft, machine.group, host.at("ip name"), host.at("aliases hostnames"));
  for (const Field& server : config.main.at("machine.network.nameservers").items()) add_upstream(draft, server);
  for (const Field& server : config.one("ResolverConfig")["nameservers"].items())
    add_upstream(draft, server["address"]);
  return machine;
}

void talos_registries(Draft& draft, const TalosConfig& config) {
  for (const Field& mirror : config.main.at("machine.registries.mirrors").entries()) {
    for (const Field& url : mirror["endpoints"].items()) add_mirror(draft, mirror.key(), url);
    mirror.leave_rest("a mirror is asked at its own path, and then the registry itself");
  }
  for (const Field& mirror : config.all("RegistryMirrorConfig")) {
    for (const Field& endpoint : mirror["endpoints"].items()) add_mirror(draft, mirror["name"].text(), endpoint["url"]);
    mirror.leave_rest("a mirror is asked at its own path, and then the registry itself");
  }
  for (const Field& host : config.main.at("machine.registries.config").entries())
    trust(draft, host.key(), host["auth"], host["tls"], true);
  for (const Field& part : config.all("RegistryAuthConfig")) trust(draft, part["name"].text(), part, {}, false);
  for (const Field& part : config.all("RegistryTLSConfig")) trust(draft, part["name"].text(), {}, part, false);

  const Field variables = config.find("machine.env", "EnvironmentConfig", "variables");
  for (const std::string& name : words("https_proxy HTTPS_PROXY http_proxy HTTP_PROXY"))
    set_proxy(draft, variables[name].text(), variables[name]);
  for (const char* name : {"no_proxy", "NO_PROXY"}) add_no_proxy(draft, variables[name]);
}

}  // namespace slipway::importing
