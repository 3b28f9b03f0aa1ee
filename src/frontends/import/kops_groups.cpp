// kOps's InstanceGroups, with what the Cluster says of every node.
#include <algorithm>

#include "base/error.h"
#include "base/yaml.h"
#include "frontends/import/groups.h"
#include "frontends/import/kops.h"
#include "frontends/import/settings.h"

namespace slipway::importing {
namespace {

bool is_control_plane(std::string_view role) {
  return is_one_of(lower(role), {"master", "controlplane", "control-plane"});
}

void files(Draft& draft, const std::string& group, const Field& assets, bool is_controller) {
  for (const Field& asset : assets.items()) {
    const std::vector<Field> roles = asset["roles"].items();
    const auto suits = [&](const Field& role) {
      return is_controller ? is_control_plane(role.peek()) : lower(role.peek()) == "node";
    };
    if (!roles.empty() && std::ranges::none_of(roles, suits)) continue;
    const std::string path = asset["path"] ? asset["path"].text() : "/srv/kubernetes/assets/" + asset["name"].text();
    const auto content = asset["isBase64"].is_true() ? decoded(asset["content"]) : asset["content"].text();
    const std::string mode = asset["mode"] ? asset["mode"].text() : "0440";
    if (mode.empty() || mode.size() > 4 || mode.find_first_not_of("01234567") != std::string::npos)
      asset["mode"].refuse("a mode such as 0644 is expected here");
    content ? add_file(draft, group, path, *content, std::stoi(mode, nullptr, 8), asset)
            : draft.ask("it is left out, since it is not text; give it as a url with a sha256", "", asset);
  }
}

void sysctls(Draft& draft, const std::string& group, const Field& list) {
  for (const Field& line : list.items()) {
    const std::string text(trim(line.text()));
    if (text.empty() || text.starts_with('#')) continue;
    const size_t equals = text.find('=');
    if (equals == std::string::npos) line.refuse("NAME=VALUE is expected here");
    const std::string place = group + "/sysctls" + step(std::string(trim(text.substr(0, equals))));
    // A group's own come later, and win.
    if (!draft.get(place).is_null()) draft.at(place) = nullptr;
    draft.put(place, trim(text.substr(equals + 1)), line);
  }
}

void size(Draft& draft, const KopsCluster& cluster, const std::string& group, const Field& settings,
          bool is_controller) {
  const int least = settings["minSize"].number().value_or(is_controller ? 1 : 2);
  const int most = settings["maxSize"].number().value_or(least);
  const Field scaler = cluster.spec["clusterAutoscaler"];
  const bool scales = settings["autoscale"].truth() != false && scaler["enabled"].is_true();
  if (is_controller || !scales || most <= least) {
    draft.put(group + "/count", least, settings["minSize"]);
    if (most != least)
      settings["maxSize"].leave("no autoscaler is enabled for the group, so it has its minSize; see `autoscale`");
    return;
  }
  draft.put(group + "/autoscale", {{"min", least}, {"max", most}}, settings["maxSize"]);
  if (const Json share = kubernetes_scalar(scaler["scaleDownUtilizationThreshold"].peek());
      share.is_number_float() && share > 0 && share < 1)
    draft.put(group + "/autoscale/shrinkBelow", fmt::format("{:.0f}%", share.get<double>() * 100),
              scaler["scaleDownUtilizationThreshold"]);
  draft.copy(group + "/autoscale/shrinkAfter", scaler["scaleDownUnneededTime"]);
  scaler["enabled"].changed("groups scale while `slipway serve` runs");
}

void etcd_volume(Draft& draft, const KopsCluster& cluster, const std::string& group, const std::string& name) {
  for (const Field& etcd : cluster.spec["etcdClusters"].items()) {
    for (const Field& member : etcd["name"].peek() == "main" ? etcd["etcdMembers"].items() : std::vector<Field>()) {
      if (member["instanceGroup"].peek() != name) continue;
      for (const char* key : {"name", "instanceGroup"}) member[key].take();
      draft.put(group + "/machine/etcdVolume/size", fmt::format("{}Gi", member["volumeSize"].number().value_or(20)),
                member["volumeSize"]);
      draft.copy(group + "/machine/etcdVolume/type", member["volumeType"]);
    }
  }
}

void add(Draft& draft, const KopsCluster& cluster, const Field& document, bool is_controller) {
  const Field settings = document["spec"];
  const Field name = document.at("metadata.name");
  const std::string group = add_group(draft, is_controller, name);
  draft.at(group)["name"] = as_label(name.text(), 58);
  if (as_label(name.text(), 58) != name.text()) name.changed("a group's name is a DNS label");
  size(draft, cluster, group, settings, is_controller);
  if (!cluster.cloud.empty()) {
    if (const Strings zones = kops_zones(cluster, settings); !zones.empty()) draft.put(group + "/zones", zones);
    kops_machine(draft, cluster, group, settings);
    if (is_controller) etcd_volume(draft, cluster, group, name.text());
  }
  for (const Field& label : settings["nodeLabels"].entries()) {
    // Each controller's differs, and would keep them from being one group.
    is_controller&& label.key() == "kops.k8s.io/instancegroup"
        ? label.leave("it names a group of kOps")
        : add_label(draft, group, label.key(), label.text(), label);
  }
  for (const Field& taint : settings["taints"].items()) add_taint(draft, group, taint.text(), taint);
  for (const Field& owner : {cluster.spec, settings}) {
    files(draft, group, owner["fileAssets"], is_controller);
    sysctls(draft, group, owner["sysctlParameters"]);
  }
  for (const Field& kubelet : {settings["kubelet"], cluster.spec["kubelet"],
                               is_controller ? cluster.spec.at("masterKubelet controlPlaneKubelet") : Field()}) {
    for (const Field& taint : kubelet["taints"].items()) add_taint(draft, group, taint.text(), taint);
    for (const Field& label : kubelet["nodeLabels"].entries())
      add_label(draft, group, label.key(), label.text(), label);
  }
  kops_flags(draft, "kubelet", settings["kubelet"], group);
  if (is_controller) kops_flags(draft, "kubelet", cluster.spec.at("masterKubelet controlPlaneKubelet"), group);
}

void rollout(Draft& draft, const Field& settings) {
  for (const std::string key : {"maxSurge", "maxUnavailable"}) {
    const Field amount = settings[key];
    if (amount)
      amount.peek().ends_with('%') ? amount.leave("a rollout counts nodes, and takes no percentage")
                                   : void(draft.put("/rollout/" + key, amount.json(), amount));
  }
}

}  // namespace

void kops_groups(Draft& draft, const KopsCluster& cluster) {
  std::vector<Field> documents = cluster.groups;
  std::ranges::stable_partition(documents,
                                [](const Field& one) { return is_control_plane(one.at("spec.role").peek()); });
  rollout(draft, cluster.spec["rollingUpdate"]);
  for (const Field& document : documents) {
    const Field settings = document["spec"];
    const std::string role = lower(settings["role"].text());
    if (is_control_plane(role) || role == "node") {
      add(draft, cluster, document, role != "node");
    } else if (role == "bastion" && !cluster.cloud.empty() &&
               dig_text(draft.spec, "/provider/" + cluster.cloud + "/topology") == "bastion") {
      kops_machine(draft, cluster, "/provider/" + cluster.cloud + "/bastion", settings);
      document.leave_rest("a cluster has one bastion, which Slipway places");
    } else if (role.empty()) {
      document.refuse("an InstanceGroup needs spec.role");
    } else {
      document.leave(role == "bastion" ? "this cluster has no bastion"
                                       : "a node is a controller, with all of the control plane, or a worker");
      continue;
    }
    rollout(draft, settings["rollingUpdate"]);
    for (const std::string& key : words("hooks additionalUserData packages volumes volumeMounts")) {
      if (settings[key])
        draft.ask("it is left out; build it into the image, or use `files` and `staticPods`", "", settings[key]);
    }
    settings.leave_each("associatePublicIp associatePublicIP", "the topology says what has a public address");
  }
  for (const char* key : {"hooks", "packages"}) {
    if (cluster.spec[key])
      draft.ask("it is left out; build it into the image, or use `files` and `staticPods`", "", cluster.spec[key]);
  }
  kops_flags(draft, "kubelet", cluster.spec["kubelet"]);
  cluster.spec.leave_each("clusterAutoscaler", "`slipway serve` scales, in its own way");
  settle_controllers(draft);
  if (cluster.groups.empty())
    draft.ask(
        "no InstanceGroup was given; add the file that `kops get instancegroups -o yaml` prints, or list workers here",
        "/nodeGroups");
}

}  // namespace slipway::importing
