// KubeZero: the values of its chart, whose modules become add-ons of the catalogue.
#include <algorithm>

#include "base/error.h"
#include "frontends/import/components.h"
#include "frontends/import/groups.h"
#include "frontends/import/printer.h"
#include "frontends/import/settings.h"
#include "frontends/import/tools.h"

namespace slipway::importing {
namespace {

constexpr const char* kNoEntry = "it is left out, since the catalogue has no such entry; list its chart under `addons`";

// With the namespaces that the chart gives them.
const StringMap& modules() {
  static const StringMap all = {{"addons", "kube-system"},
                                {"network", "kube-system"},
                                {"cert-manager", "cert-manager"},
                                {"storage", "kube-system"},
                                {"istio", "istio-system"},
                                {"istio-ingress", "istio-ingress"},
                                {"istio-private-ingress", "istio-ingress"},
                                {"falco", "kube-system"},
                                {"telemetry", "telemetry"},
                                {"operators", "operators"},
                                {"metrics", "monitoring"},
                                {"logging", "logging"},
                                {"argo", "argocd"},
                                {"argocd", "argocd"},
                                {"mq", "kube-system"}};
  return all;
}

const spec::Node* below(const spec::Node& node, std::string_view path) {
  const spec::Node* found = &node;
  for (const std::string& key : split(path, '/')) {
    const spec::Entry* entry = found->find(key);
    if (entry == nullptr) return nullptr;
    found = entry->value.get();
  }
  return found;
}

// The values, where this is the ConfigMap or the Application that a cluster keeps them in.
const spec::Node* wrapped_in(const spec::Node& document) {
  if (!contains(label_of(document), "kubezero")) return nullptr;
  return below(document, document.text_of("kind") == "ConfigMap" ? "data/values.yaml" : "spec/source/helm/values");
}

bool owns(const spec::Node& document) {
  if (document.find("kind") != nullptr) return wrapped_in(document) != nullptr;
  return document.find("kubezero") != nullptr || below(document, "global/clusterName") != nullptr ||
         below(document, "global/highAvailable") != nullptr ||
         std::ranges::any_of(document.entries, [](const spec::Entry& entry) {
           return modules().contains(entry.key) &&
                  (entry.value->find("enabled") != nullptr || entry.value->find("targetRevision") != nullptr);
         });
}

// As Helm merges several files.
Field read_values(Draft& draft) {
  spec::NodePtr values;
  for (const spec::NodePtr& root : draft.source.roots()) {
    if (const spec::Node* text = wrapped_in(*root)) {
      for (const spec::NodePtr& inner : draft.source.roots_in(*text)) values = merged(draft.source, values, inner);
    } else if (root->find("kind") != nullptr) {
      leave_stranger(draft, root);
    } else {
      values = merged(draft.source, values, root);
    }
  }
  if (!values) draft.source.refuse(draft.source.roots().front()->at, "its values are empty");
  return draft.source.open(values);
}

class Module {
 public:
  Module(Draft& draft, const Field& values, const std::string& name) : draft_(draft), name_(name), own_(values[name]) {}

  // The first two are on unless the values say otherwise.
  bool is_enabled() const { return own_["enabled"].truth().value_or(name_ == "network" || name_ == "addons"); }

  void convert(const Field& global) {
    if (!is_enabled()) return own_.leave_rest("the module is not enabled");
    if (name_ == "network") network(global);
    if (name_ == "addons") addons();
    if (name_ == "cert-manager") cert_manager();
    if (name_ == "istio") istio(global);
    if (name_.starts_with("istio-")) gateway();
    if (name_ == "storage") storage();
    if (name_ == "metrics") metrics();
    if (name_.starts_with("argo")) argo();
    if (name_ == "telemetry") telemetry();
    if (name_ == "mq") {
      chart("nats", own_["nats"]);
      chart("rabbitmq", own_["rabbitmq"]);
    }
    for (const char* key : {"targetRevision", "chart"}) own_[key].leave("the catalogue pins upstream's own chart");
    for (const Field& part : own_.entries()) {
      if (part.is_taken() || !part.is_map() || part["enabled"].peek().empty()) continue;
      part["enabled"].is_true() ? draft_.ask(kNoEntry, "", part) : part.leave("it is not enabled");
    }
    if (is_one_of(name_, {"falco", "logging"})) draft_.ask(kNoEntry, "", own_["enabled"]);
    own_.leave_rest("it is a value of KubeZero's own chart, which upstream's lacks");
  }

 private:
  std::string in_namespace(const std::string& place) {
    const Field space = own_["namespace"];
    draft_.put(place + "/namespace", space ? space.text() : modules().at(name_), space);
    if (own_["retain"].truth().value_or(name_ == "network")) draft_.put(place + "/retain", true, own_["retain"]);
    return place;
  }

  std::string entry(const std::string& name) { return in_namespace(draft_.entry(name, own_["enabled"])); }

  void pass(const std::string& place, const Field& values, const Strings& except = {}) {
    for (const Field& value : values.entries()) {
      if (value.key() != "enabled" && !is_one_of(value.key(), except))
        draft_.put_values(place, step(value.key()), value);
    }
  }

  // A subchart whose values are upstream's. Returns its place, or "".
  std::string chart(const std::string& name, const Field& values, bool by_default = false, const Strings& except = {}) {
    if (!values["enabled"].truth().value_or(by_default)) return values.leave_rest("it is not enabled"), "";
    std::string place = entry(name);
    pass(place, values, except);
    values.leave_rest("it is a value of KubeZero's own chart, which upstream's lacks");
    values.take();
    return place;
  }

  void objects(const std::string& name, const std::string& after, const std::vector<Json>& list, const Field& from) {
    Strings texts;
    for (const Json& object : list) texts.push_back(commented_yaml(object, {}));
    const std::string place = add_manifest(draft_, name, join(texts, "---\n"), from);
    if (!place.empty()) draft_.append(in_namespace(place) + "/after", after);
  }

  void network(const Field& global) {
    const Field id = own_.at("cilium.cluster.id");
    const int number = id.number().value_or(240);
    if (number > 255) id.refuse("it is the second number of the pods' range, so it is at most 255");
    draft_.put("/network/plugin", "cilium");
    draft_.put("/network/podCIDRs", Json::array({fmt::format("10.{}.0.0/16", number)}), id);
    const std::string cilium = entry("cilium");
    draft_.put(cilium + "/values/cluster",
               {{"name", global["clusterName"] ? draft_.name : "default"}, {"id", global["clusterName"] ? number : 0}});
    if (own_.at("multus.enabled").truth() != false) entry("multus");
    own_["cilium"]["enabled"].take();
    for (const char* key : {"cilium", "multus"}) {
      own_[key].leave_rest("KubeZero's chart passes no such value on");
      own_[key].take();
    }
    if (own_.at("metallb.enabled").is_true()) metallb();
  }

  void metallb() {
    const Field pools = own_.at("metallb.ipAddressPools");
    pass(entry("metallb"), own_["metallb"], {"ipAddressPools"});
    std::vector<Json> list;
    Strings announced;
    const auto object = [](const char* kind, const std::string& name, const Json& settings) {
      return Json{
          {"apiVersion", "metallb.io/v1beta1"}, {"kind", kind}, {"metadata", {{"name", name}}}, {"spec", settings}};
    };
    for (const Field& pool : pools.items()) {
      list.push_back(object("IPAddressPool", pool["name"].text(), {{"addresses", pool["addresses"].json()}}));
      if (pool["protocol"].peek() == "layer2") {
        pool["protocol"].take();
        announced.push_back(pool["name"].text());
      }
      pool.leave_rest("only layer 2 is announced; add MetalLB's own objects for more");
    }
    if (!announced.empty())
      list.push_back(object("L2Advertisement", "l2advertisement1", {{"ipAddressPools", announced}}));
    if (!list.empty()) objects("metallb-pools", "metallb", list, pools);
    own_["metallb"].take();
  }

  void addons() {
    if (const Field backup = own_["clusterBackup"]; backup["enabled"].is_true()) {
      draft_.put("/backup/every", "1h");
      draft_.ask("Slipway makes its own backups, which stay on the controllers' disks until `to` names a bucket",
                 "/backup", backup);
    }
    if (const Field scaler = own_["cluster-autoscaler"]; scaler["enabled"].is_true())
      draft_.ask("give the groups `autoscale`, and run `slipway serve`", "", scaler);
    if (const Field roller = own_["aws-eks-asg-rolling-update-handler"]; roller["enabled"].is_true())
      roller.leave("`apply` replaces machines in turn");
  }

  void cert_manager() {
    entry("cert-manager");
    const Field issuer = own_["clusterIssuer"];
    if (own_["IamArn"])
      draft_.ask("it is left out, so cert-manager lacks these rights in the cloud until you grant them", "",
                 own_["IamArn"]);
    if (!issuer["name"]) return;
    const Json name = {{"name", issuer["name"].text()}};
    const Json acme = {{"server", issuer["server"].text()},
                       {"email", issuer["email"].text()},
                       {"privateKeySecretRef", name},
                       {"solvers", issuer["solvers"].json()}};
    issuer.leave_rest("it is a value of KubeZero's own chart, which upstream's lacks");
    objects("cluster-issuer", "cert-manager",
            {Json{{"apiVersion", "cert-manager.io/v1"},
                  {"kind", "ClusterIssuer"},
                  {"metadata", name},
                  {"spec", {{"acme", acme}}}}},
            issuer);
  }

  void istio(const Field& global) {
    entry("istio-base");
    const std::string istiod = entry("istiod");
    if (global["highAvailable"].is_true()) draft_.put(istiod + "/values/autoscaleMin", 2);
  }

  void gateway() {
    if (std::ranges::none_of(draft_.get("/addons"),
                             [](const Json& addon) { return dig_text(addon, "/name") == "istiod"; }))
      return draft_.ask("it is left out, since a gateway needs the module istio", "", own_);
    const std::string place = entry(name_ == "istio-ingress" ? "istio-public-gateway" : "istio-private-gateway");
    const Field settings = own_["gateway"];
    pass(place, settings, {"service"});
    if (settings["replicaCount"]) draft_.put(place + "/values/autoscaling/enabled", false);
    pass_service(place, settings["service"]);
    if (const Field protocol = own_["proxyProtocol"]; protocol.is_true())
      draft_.put(place + "/values/podAnnotations" + step("proxy.istio.io/config"),
                 R"({"gatewayTopology": {"proxyProtocol": {}}})", protocol);
    draft_.ask("KubeZero also made a Gateway and its certificates; add them as manifests", place, own_["certificates"]);
  }

  void pass_service(const std::string& place, const Field& service) {
    draft_.copy(place + "/values/service/type", service["type"]);
    const std::string list = place + "/values/service/ports";
    for (const Field& port : service["ports"].items()) {
      // The list replaces the chart's own.
      for (const auto& [name, number] : {std::pair{"status-port", 15021}, {"http2", 80}, {"https", 443}})
        draft_.append(list, {{"name", name}, {"port", number}, {"targetPort", number}});
      Json own = Json::object();
      for (const char* key : {"name", "port", "targetPort", "nodePort", "protocol"}) {
        if (port[key]) own[key] = port[key].json();
      }
      port.leave_rest("it belongs in the Gateway");
      draft_.append(list, own, port);
    }
  }

  void storage() {
    const Field driver = own_["aws-ebs-csi-driver"];
    if (driver["enabled"].is_true()) driver["IamArn"].leave("the driver has the controllers' role");
    chart("aws-ebs-csi", driver, false, {"IamArn"});
  }

  void metrics() {
    const std::string stack = chart("kube-prometheus-stack", own_["kube-prometheus-stack"], true);
    const std::string adapter = chart("prometheus-adapter", own_["prometheus-adapter"], true);
    if (!adapter.empty() && !stack.empty() && dig_text(draft_.get(stack), "/namespace") != "monitoring")
      draft_.ask("prometheus.url, since the stack is not in the namespace monitoring", adapter);
    if (const Field jobs = own_.at("kubezero.prometheus.prometheusSpec.additionalScrapeConfigs"); !jobs.items().empty())
      draft_.ask("it is left out; add these jobs as ScrapeConfig objects", "", jobs);
  }

  void argo() {
    if (name_ == "argo") return void(chart("argo-cd", own_["argo-cd"], false, {"istio"}));
    // In older releases, the module is Argo CD itself.
    const std::string place = entry("argo-cd");
    for (const char* key : {"configs", "server", "controller", "repoServer"})
      draft_.put_values(place, step(key), own_[key]);
  }

  void telemetry() {
    const Field search = own_["opensearch"];
    if (search["nodeSets"].items().empty()) return;
    const std::string place = entry("opensearch");
    draft_.ask("KubeZero ran it through an operator. Size it, and set securityConfig before it holds data", place,
               search["nodeSets"]);
    if (search.at("dashboard.enabled").is_true()) entry("opensearch-dashboards");
  }

  Draft& draft_;
  std::string name_;
  Field own_;
};

void machines(Draft& draft, const Field& global) {
  const bool is_available = global["highAvailable"].is_true();
  for (const bool controls : {true, false}) {
    const std::string group = add_group(draft, controls);
    draft.at(group).update({{"name", controls ? "control" : "workers"},
                            {"count", controls && is_available ? 3
                                      : is_available           ? 2
                                                               : 1}});
  }
  const Field region = global.at("aws.region");
  if (!region) return ask_for_machines(draft);
  draft.copy("/provider/aws/region", region);
  for (const char zone : std::string(is_available ? "abc" : "a"))
    draft.append("/provider/aws/zones", region.text() + zone);
  draft.ask("the source names no zones or machines, so these and the groups' sizes are guesses", "/provider/aws/zones");
  global.at("aws.accountId").leave("the credentials choose the account");
  settle_cloud(draft, "aws");
}

void convert(Draft& draft) {
  const Field values = read_values(draft);
  const Field global = values["global"];
  set_name(draft, global["clusterName"], "kubezero");
  // The chart has the number of the release that it runs.
  set_kubernetes(draft, values.at("kubezero.version"));
  machines(draft, global);
  set_endpoint(draft, values.at("api.endpoint"));
  if (const Field port = values.at("api.listenPort")) draft.put("/api/port", port.json(), port);
  Component(draft, "apiServer").flags(values.at("api.extraArgs"));
  Component(draft, "etcd").flags(values.at("etcd.extraArgs"));
  if (const Field audiences = values.at("api.apiAudiences")) audiences.leave("tokens have the cluster's own audience");
  settle_oidc(draft);
  mention_pod_security(draft);
  for (const std::string& name : words("network addons cert-manager storage istio istio-ingress istio-private-ingress "
                                       "metrics logging telemetry operators falco mq argo argocd"))
    Module(draft, values, name).convert(global);
  values.leave_each("kubezero", "Slipway applies the add-ons itself, with no Argo CD");
}

}  // namespace

Tool kubezero_tool() {
  return {"kubezero", "KubeZero", "the values of its chart, or the ConfigMap kubezero-values", owns, convert};
}

}  // namespace slipway::importing
