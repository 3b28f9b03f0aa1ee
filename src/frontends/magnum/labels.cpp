// The table of labels.
#include <algorithm>

#include "adapters/addons/catalog.h"
#include "frontends/magnum/draft.h"

namespace slipway::magnum {
namespace {

using Value = const std::string&;
using Effect = std::function<void(Draft&, Value)>;

struct Row {
  std::string label;
  Effect effect;
};

const std::string kMonitoring = "kube-prometheus-stack";
const std::string kController = "openstack-cloud-controller";

Json& inside(Json& object, const std::string& pointer) { return object[Json::json_pointer(pointer)]; }

// "TAG", "TAG@sha256:HEX" or "sha256:HEX".
std::pair<std::string, std::string> tag_and_digest(Value value) {
  const size_t at = value.find('@');
  if (value.starts_with("sha256:")) return {"", value};
  return {value.substr(0, at), at == std::string::npos ? "" : value.substr(at + 1)};
}

std::string release_in(Draft& draft, Value value) {
  const auto [tag, digest] = tag_and_digest(value);
  const auto release = Version::find(tag);
  if (!release) draft.refuse(fmt::format("\"{}\" names no release; write one such as v1.34.3", value));
  if (!digest.empty())
    draft.made.notes.push_back(fmt::format(
        "the digest in {} has no effect: that program is no image here, and has a digest of its own", draft.subject));
  return release->str();
}

Effect field(const std::string& pointer) {
  return [=](Draft& draft, Value value) { draft.at(pointer) = value; };
}

Effect release(const std::string& pointer) {
  return [=](Draft& draft, Value value) { draft.at(pointer) = release_in(draft, value); };
}

Effect entry(const std::string& name) {
  return [=](Draft& draft, Value) {
    if (is_on(draft.labels, draft.subject)) draft.enable(name);
  };
}

Effect setting(const std::string& name, const std::string& pointer, const std::string& unit = "") {
  return [=](Draft& draft, Value value) {
    if (!unit.empty()) number_in(draft.labels, draft.subject);
    if (Json* addon = draft.addon(name)) inside(*addon, "/values" + pointer) = value + unit;
  };
}

Effect chart(const std::string& name) {
  return [=](Draft& draft, Value value) {
    Json* addon = draft.addon(name);
    if (addon == nullptr) return;
    const auto [tag, digest] = tag_and_digest(value);
    Json& source = (*addon)["chart"] = addons::entry_named(name)["chart"];
    if (!tag.empty()) source["version"] = tag;
    if (!digest.empty()) source["digest"] = digest;
  };
}

// How a chart takes an image's digest.
enum class Digest { in_tag, own_value, bare_sha };

Effect image(const std::string& name, const std::string& pointer, Digest style = Digest::in_tag) {
  return [=](Draft& draft, Value value) {
    const auto [tag, digest] = tag_and_digest(value);
    if (tag.empty() || (!digest.empty() && !digest.starts_with("sha256:")))
      draft.refuse("write TAG, or TAG@sha256:DIGEST");
    Json* addon = draft.addon(name);
    if (addon == nullptr) return;
    Json& section = inside(*addon, "/values" + pointer);
    section["tag"] = style == Digest::in_tag ? value : tag;
    if (style == Digest::own_value) section["digest"] = digest;
    if (style == Digest::bare_sha) section["sha"] = digest.substr(digest.find(':') + 1);
  };
}

// For an entry whose value `image` is the whole name.
Effect whole_image(const std::string& name) {
  return [=](Draft& draft, Value value) {
    const std::string pinned = dig_text(addons::entry_named(name), "/values/image");
    if (Json* addon = draft.addon(name))
      inside(*addon, "/values/image") =
          pinned.substr(0, pinned.rfind(':')) + (value.starts_with("sha256:") ? "@" : ":") + value;
  };
}

Effect flags(const std::string& section) {
  return [=](Draft& draft, Value value) {
    const Strings given = words(value);
    for (size_t i = 0; i < given.size(); ++i) {
      if (!given[i].starts_with("--")) draft.refuse(fmt::format("\"{}\" is not a flag; write --NAME=VALUE", given[i]));
      const size_t equals = given[i].find('=');
      const std::string name = given[i].substr(2, equals - 2);
      const bool takes_next = equals == std::string::npos && i + 1 < given.size() && !given[i + 1].starts_with("--");
      std::string text = equals != std::string::npos ? given[i].substr(equals + 1) : takes_next ? given[++i] : "true";
      if (text.size() > 1 && (text.front() == '"' || text.front() == '\'') && text.back() == text.front())
        text = text.substr(1, text.size() - 2);
      if (name != "feature-gates") {
        draft.at("/" + section + "/extraArgs")[name].push_back(text);
        continue;
      }
      for (const std::string& gate : split(text, ','))
        draft.at("/kubernetes/featureGates")[split(gate, '=').front()] = split(gate, '=').back();
    }
  };
}

Effect for_driver(const std::string& driver, const Effect& effect) {
  return [=](Draft& draft, Value value) {
    dig_text(draft.made.spec, "/network/plugin") == driver ? effect(draft, value)
                                                           : draft.note("the network driver is not " + driver);
  };
}

Effect encapsulation(const StringMap& choices) {
  return [=](Draft& draft, Value value) {
    Strings names;
    for (const auto& [name, meaning] : choices) names.push_back(name);
    if (!choices.contains(lower(value)))
      draft.refuse(fmt::format("it is one of {}, not \"{}\"", join(names, ", "), value));
    draft.at("/network/encapsulation") = choices.at(lower(value));
  };
}

Effect range(const std::string& pointer) {
  return [=](Draft& draft, Value value) { draft.at(pointer) = Json::array({value}); };
}

void ingress(Draft& draft, Value value) {
  const std::string kind = lower(value);
  if (!is_one_of(kind, {"nginx", "traefik", "octavia"}))
    draft.refuse(fmt::format("it is nginx, traefik or octavia, not \"{}\"", value));
  if (kind != "octavia") return void(draft.enable(kind == "nginx" ? "ingress-nginx" : "traefik"));
  if (draft.openstack() == nullptr) return;
  const auto fact = [](const std::string& name) { return Json{{"$cluster", "cloud." + name}}; };
  draft.enable("octavia-ingress")["values"] = {
      {"openstack",
       {{"auth-url", fact("authUrl")},
        {"region", fact("region")},
        {"application-credential-id", {{"$secret", "openstack-credential-id"}}},
        {"application-credential-secret", {{"$secret", "openstack-credential-secret"}}}}},
      {"octavia", {{"subnet-id", fact("subnetId")}, {"floating-network-id", fact("externalNetworkId")}}}};
}

void ingress_role(Draft& draft, Value value) {
  const bool is_nginx = lower(draft.label("ingress_controller")) == "nginx";
  if (Json* addon = draft.addon(is_nginx ? "ingress-nginx" : "traefik"))
    inside(*addon, is_nginx ? "/values/controller/nodeSelector" : "/values/nodeSelector")[kRoleLabel] = value;
}

void monitoring(Draft& draft, Value) {
  if (!is_on(draft.labels, draft.subject)) return;
  draft.enable(kMonitoring);
  draft.at("/exposeMetrics") = true;
  if (draft.label("prometheus_adapter_enabled").empty() || is_on(draft.labels, "prometheus_adapter_enabled"))
    draft.enable("prometheus-adapter");
}

void keystone(Draft& draft, Value) {
  if (!is_on(draft.labels, draft.subject)) return;
  if (draft.terms.keystone_url.empty()) return draft.note("this server has no Keystone");
  draft.enable("keystone-auth")["values"]["keystoneURL"] = draft.terms.keystone_url;
  draft.at("/security/authenticationWebhook") = {{"url", "https://localhost:8443/webhook"}, {"clusterCA", true}};
}

// Each is on unless its label says otherwise.
void cloud_addons(Draft& draft, Value) {
  const auto is_wanted = [&](const char* label) { return draft.label(label).empty() || is_on(draft.labels, label); };
  if (draft.terms.provider != "openstack" && !is_on(draft.labels, draft.subject)) return;
  Json* cloud = draft.openstack();
  if (cloud == nullptr) return;
  Json& list = (*cloud)["addons"] = Json::array();
  if (is_wanted("cloud_provider_enabled")) list.push_back("controller");
  if (is_wanted("cinder_csi_enabled")) list.push_back("storage");
}

void helm(Draft& draft, Value value) {
  if (!draft.terms.helm_client)
    throw Error(ErrorKind::denied, "{} chooses a program for the server to run, which its operator has not allowed",
                draft.subject);
  if (draft.subject.ends_with("url") && !value.starts_with("https://") && !value.starts_with("http://"))
    draft.refuse("it is not an http or https URL");
  const std::string key = draft.subject.substr(draft.subject.rfind('_') + 1);
  Json& asset = draft.named("/assets/overrides", "helm");
  key == "tag" ? asset["version"] = release_in(draft, value) : asset[key] = value;
}

// In the order that they take effect: those that turn an add-on on come before its settings.
const std::vector<Row>& table() {
  const std::string prometheus = "/prometheus/prometheusSpec";
  static const std::vector<Row> rows = {
      {"kube_tag", release("/kubernetes/version")},
      {"etcd_tag", release("/etcd/version")},
      {"containerd_version", release("/containerd/version")},
      {"coredns_tag", [](Draft& draft, Value value) { draft.named("/assets/overrides", "coredns")["version"] = release_in(draft, value); }},
      {"container_infra_prefix", field("/assets/imageRepository")},
      {"helm_client_tag", helm},
      {"helm_client_url", helm},
      {"helm_client_sha256", helm},
      {"kubeapi_options", flags("apiServer")},
      {"kubecontroller_options", flags("controllerManager")},
      {"kubescheduler_options", flags("scheduler")},
      {"kubelet_options", flags("kubelet")},
      {"kubeproxy_options", flags("kubeProxy")},
      {"admission_control_list", [](Draft& draft, Value value) { flags("apiServer")(draft, "--enable-admission-plugins=" + join(words(value), "")); }},

      {"service_cluster_ip_range", range("/network/serviceCIDRs")},
      {"dns_cluster_domain", field("/dns/domain")},
      {"flannel_network_cidr", for_driver("flannel", range("/network/podCIDRs"))},
      {"flannel_network_subnetlen", for_driver("flannel", field("/network/nodePrefixIPv4"))},
      {"flannel_backend", for_driver("flannel", encapsulation({{"vxlan", "vxlan"}, {"host-gw", "none"}}))},
      {"flannel_tag", image("flannel", "/flannel/image")},
      {"flannel_cni_tag", image("flannel", "/flannel/image_cni")},
      {"calico_ipv4pool", for_driver("calico", range("/network/podCIDRs"))},
      {"calico_ipv4pool_ipip",
       for_driver("calico", encapsulation({{"always", "ipip"}, {"crosssubnet", "ipipCrossSubnet"}, {"never", "none"}, {"off", "none"}}))},
      {"calico_tag", chart("calico")},

      {"cloud_provider_enabled", cloud_addons},
      {"cinder_csi_enabled", cloud_addons},
      {"fixed_subnet_cidr", [](Draft& draft, Value value) {
         if (Json* cloud = draft.cloud()) (*cloud)["network"]["cidr"] = value;
       }},
      {"master_lb_allowed_cidrs", [](Draft& draft, Value value) {
         if (Json* cloud = draft.cloud()) (*cloud)["access"]["api"] = words(join(split(value, ','), " "));
       }},
      {"cloud_provider_tag", image(kController, "/image")},
      {"cinder_csi_plugin_tag", image("cinder-csi", "/csi/plugin/image")},
      {"csi_attacher_tag", image("cinder-csi", "/csi/attacher/image")},
      {"csi_provisioner_tag", image("cinder-csi", "/csi/provisioner/image")},
      {"csi_snapshotter_tag", image("cinder-csi", "/csi/snapshotter/image")},
      {"csi_resizer_tag", image("cinder-csi", "/csi/resizer/image")},
      {"csi_node_driver_registrar_tag", image("cinder-csi", "/csi/nodeDriverRegistrar/image")},
      {"csi_liveness_probe_tag", image("cinder-csi", "/csi/livenessprobe/image")},
      {"keystone_auth_enabled", keystone},
      {"k8s_keystone_auth_tag", whole_image("keystone-auth")},

      {"ingress_controller", ingress},
      {"ingress_controller_role", ingress_role},
      {"nginx_ingress_controller_chart_tag", chart("ingress-nginx")},
      {"nginx_ingress_controller_tag", image("ingress-nginx", "/controller/image", Digest::own_value)},
      {"traefik_ingress_controller_tag", image("traefik", "/image")},
      {"octavia_ingress_controller_tag", whole_image("octavia-ingress")},

      {"metrics_server_enabled", entry("metrics-server")},
      {"metrics_server_chart_tag", chart("metrics-server")},
      {"monitoring_enabled", monitoring},
      {"prometheus_operator_chart_tag", chart(kMonitoring)},
      {"prometheus_tag", image(kMonitoring, prometheus + "/image", Digest::bare_sha)},
      {"grafana_tag", image(kMonitoring, "/grafana/image", Digest::bare_sha)},
      {"monitoring_retention_days", setting(kMonitoring, prometheus + "/retention", "d")},
      {"monitoring_retention_size", setting(kMonitoring, prometheus + "/retentionSize", "GB")},
      {"monitoring_interval_seconds", setting(kMonitoring, prometheus + "/scrapeInterval", "s")},
      {"grafana_admin_passwd", [](Draft& draft, Value) {
         if (Json* addon = draft.addon(kMonitoring)) inside(*addon, "/values/grafana/adminPassword") = {{"$secret", "magnum-grafana"}};
       }},
      {"prometheus_adapter_enabled", [](Draft& draft, Value) {
         if (is_on(draft.labels, draft.subject) && !is_on(draft.labels, "monitoring_enabled")) draft.note("monitoring_enabled is not true");
       }},
      {"prometheus_adapter_chart_tag", chart("prometheus-adapter")},
      {"prometheus_adapter_configmap", setting("prometheus-adapter", "/rules/existing")},
      {"npd_enabled", entry("node-problem-detector")},
      {"node_problem_detector_tag", image("node-problem-detector", "/image")},
      {"kube_dashboard_enabled", entry("headlamp")},

      {"auto_scaling_enabled", [](Draft& draft, Value) { is_on(draft.labels, draft.subject); }},
      {"min_node_count", [](Draft& draft, Value) { number_in(draft.labels, draft.subject); }},
      {"max_node_count", [](Draft& draft, Value) { number_in(draft.labels, draft.subject); }}};
  return rows;
}

const Strings kGroupLabels = words(
    "auto_healing_enabled availability_zone boot_volume_size boot_volume_type etcd_volume_size etcd_volume_type "
    "docker_volume_size docker_volume_type");

// Why a label of Magnum's means nothing here, or "".
std::string why_obsolete(const std::string& label) {
  static const std::vector<std::pair<const char*, const char*>> reasons = {
      {"tiller_enabled tiller_tag tiller_namespace", "Helm has had no Tiller since version 3"},
      {"use_podman hyperkube_prefix heat_container_agent_tag",
       "Kubernetes runs from its own programs, with no Podman, hyperkube or Heat"},
      {"container_runtime cgroup_driver selinux_mode containerd_tarball_url containerd_tarball_sha256",
       "every node runs Slipway's containerd, set up to suit its host"},
      {"heapster_enabled influx_grafana_dashboard_enabled prometheus_monitoring",
       "it is retired; see monitoring_enabled"},
      {"kube_dashboard_version metrics_scraper_tag", "the dashboard is Headlamp"},
      {"auto_healing_controller magnum_auto_healer_tag draino_tag autoscaler_tag",
       "the server itself heals and scales"},
      {"cert_manager_api", "the certificates API always works"}};
  for (const auto& [labels, reason] : reasons) {
    if (is_one_of(label, words(labels))) return reason;
  }
  return "";
}

}  // namespace

bool is_group_label(const std::string& label) { return is_one_of(label, kGroupLabels); }

Strings known_labels() {
  Strings labels = kGroupLabels;
  for (const Row& row : table()) labels.push_back(row.label);
  return labels;
}

void apply_cluster_labels(Draft& draft) {
  for (const Row& row : table()) {
    draft.subject = row.label;
    if (!draft.label(row.label).empty()) row.effect(draft, draft.label(row.label));
  }
  const Strings known = known_labels();
  for (const auto& [label, value] : draft.labels) {
    if (is_one_of(label, known)) continue;
    draft.subject = label;
    const auto guess = closest(label, known);
    const std::string reason = why_obsolete(label);
    draft.note(!reason.empty() ? reason
               : guess         ? "it is not a known label; did you mean " + *guess + "?"
                               : "it is not a known label");
  }
}

void apply_group_labels(Draft& draft, Json& group, bool is_master) {
  if (is_on(draft.labels, "auto_healing_enabled")) {
    group["autoHeal"]["enabled"] = true;
    if (is_on(draft.labels, "npd_enabled")) group["autoHeal"]["conditions"] = {"KernelDeadlock", "ReadonlyFilesystem"};
  }
  if (const std::string zones = draft.label(draft.subject = "availability_zone");
      !zones.empty() && draft.cloud() != nullptr)
    group["zones"] = words(join(split(zones, ','), " "));
  for (const auto& [prefix, volume] :
       {std::pair{"boot", "bootVolume"}, {"etcd", "etcdVolume"}, {"docker", "containerVolume"}}) {
    if (!is_master && std::string(prefix) == "etcd") continue;
    const std::string size = fmt::format("{}_volume_size", prefix);
    const std::string type = fmt::format("{}_volume_type", prefix);
    draft.subject = size;
    if (number_in(draft.labels, size).value_or(0) == 0) {
      draft.subject = type;
      if (!draft.label(type).empty() && !draft.terms.labels.contains(type)) draft.note("there is no " + size);
    } else if (draft.cloud() != nullptr) {
      group["machine"][volume]["size"] = draft.label(size) + "Gi";
      if (!draft.label(type).empty()) group["machine"][volume]["type"] = draft.label(type);
    }
  }
}

}  // namespace slipway::magnum
