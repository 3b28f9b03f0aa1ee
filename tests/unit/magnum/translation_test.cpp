#include "frontends/magnum/translation.h"

#include <gmock/gmock.h>

#include "adapters/addons/catalog.h"
#include "adapters/os/files.h"
#include "base/error.h"
#include "base/yaml.h"
#include "core/spec/load.h"

namespace slipway::magnum {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string kDigest = "sha256:" + std::string(64, 'a');
const Terms kOnOpenStack{.provider = "openstack",
                         .labels = {{"boot_volume_type", "fast"}, {"etcd_volume_type", "fast"}},
                         .networks = {"office"},
                         .helm_client = true,
                         .keystone_url = "https://keystone.example.com/v3"};

Json yaml(const std::string& text) { return parse_yaml(text)[0]; }

// Through the parser, over an operator's defaults.
Spec spec_of(const Translation& made) {
  Json fields = yaml(
      "{kubernetes: {version: 1.34.3}, provider: {openstack: {externalNetwork: public, access: {ssh: [192.0.2.1]}}}}");
  retranslate(fields, {}, made.spec);
  const Json file = {
      {"apiVersion", "slipway/v1"}, {"kind", "Cluster"}, {"metadata", {{"name", "demo"}}}, {"spec", fields}};
  Spec spec = spec::load({{"", "/", compact(file)}}, {});
  Strings warnings;
  addons::expand_addons(spec, warnings);
  return spec;
}

const AddonSpec& addon(const Spec& spec, const std::string& name) {
  return spec.addons.at(std::ranges::find(spec.addons, name, &AddonSpec::name) - spec.addons.begin());
}
Json value(const Spec& spec, const std::string& name, const std::string& path) {
  return dig(parse_json(addon(spec, name).values.json), path);
}

std::string refusal(const std::string& fields, const Terms& terms = {}) {
  try {
    return translate(yaml(fields), terms), "";
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Magnum, a_full_template_becomes_a_valid_spec_that_says_the_same) {
  Json fields = yaml(expand(R"(
    {coe: kubernetes, image_id: debian, flavor_id: small, master_flavor_id: large, network_driver: calico, docker_volume_size: 30,
     fixed_network: office, fixed_subnet: office, dns_nameserver: "192.0.2.53, 192.0.2.54", no_proxy: ".example.com,10.0.0.0/8",
     https_proxy: "http://ann:p%40ss@proxy.example.com:3128",
     labels: {kube_tag: v1.33.4-rancher1, container_infra_prefix: registry.example.com/k8s/, ingress_controller: nginx,
       nginx_ingress_controller_tag: "v1.2.3@${digest}", monitoring_enabled: True, metrics_server_enabled: "true",
       metrics_server_chart_tag: "3.12.0@${digest}", prometheus_tag: "v3.0.0@${digest}", prometheus_adapter_configmap: rules,
       grafana_admin_passwd: hunter2, helm_client_tag: v3.16.0, helm_client_url: "https://example.com/helm.tgz", helm_client_sha256: ${hex},
       auto_healing_enabled: true, npd_enabled: true, cloud_provider_enabled: false, csi_attacher_tag: "v4@${digest}",
       keystone_auth_enabled: true, calico_ipv4pool_ipip: CrossSubnet, calico_ipv4pool: 10.100.0.0/16, boot_volume_size: 20,
       etcd_volume_size: 10, etcd_volume_type: nvme, availability_zone: "az1,az2",
       kubelet_options: "--max-pods 50 --feature-gates=InPlacePodVerticalScaling=true"}})",
                            {{"digest", kDigest}, {"hex", kDigest.substr(7)}}));
  const auto secrets = take_secrets(fields);
  EXPECT_EQ(secrets.at("magnum-https-proxy").reveal(), "ann:p@ss");
  EXPECT_EQ(secrets.at("magnum-grafana").reveal(), "hunter2");
  EXPECT_TRUE(take_secrets(fields).empty());
  const Translation made = translate(fields, kOnOpenStack);
  EXPECT_THAT(made.notes, testing::IsEmpty());

  const Spec spec = spec_of(made);
  EXPECT_EQ(spec.kubernetes.version.str(), "1.33.4");
  EXPECT_TRUE(spec.kubernetes.feature_gates.at("InPlacePodVerticalScaling"));
  EXPECT_THAT(spec.kubelet.extra_args.at("max-pods"), ElementsAre("50"));
  EXPECT_EQ(spec.network.encapsulation, Encapsulation::ipip_cross_subnet);
  EXPECT_EQ(spec.assets.image_repository, "registry.example.com/k8s");
  EXPECT_EQ(spec.assets.overrides.at(0).url, "https://example.com/helm.tgz");
  EXPECT_EQ(
      spec.http_proxy,
      (HttpProxySpec{"http://proxy.example.com:3128", {".example.com", "10.0.0.0/8"}, "magnum-https-proxy", true}));
  EXPECT_EQ(spec.provider.cloud.network.existing, "office");
  EXPECT_THAT(spec.provider.cloud.addons, ElementsAre("storage"));
  EXPECT_TRUE(spec.security.authentication_webhook.cluster_ca);
  EXPECT_EQ(spec.node_groups.at(0).machine,
            (MachineSpec{"large", "debian", "", {}, {20, "fast"}, {10, "nvme"}, {30, ""}}));
  EXPECT_EQ(spec.node_groups.at(1).machine, (MachineSpec{"small", "debian", "", {}, {20, "fast"}, {}, {30, ""}}));
  EXPECT_THAT(spec.node_groups.at(1).zones, ElementsAre("az1", "az2"));
  EXPECT_THAT(spec.node_groups.at(1).auto_heal.conditions, testing::Contains("KernelDeadlock"));
  EXPECT_EQ(addon(spec, "metrics-server").chart.version + addon(spec, "metrics-server").chart.digest,
            "3.12.0" + kDigest.substr(7));
  EXPECT_EQ(value(spec, "ingress-nginx", "/controller/image"), (Json{{"digest", kDigest}, {"tag", "v1.2.3"}}));
  EXPECT_EQ(value(spec, "kube-prometheus-stack", "/prometheus/prometheusSpec/image/sha"), kDigest.substr(7));
  EXPECT_EQ(value(spec, "kube-prometheus-stack", "/grafana/adminPassword/$secret"), "magnum-grafana");
  EXPECT_EQ(value(spec, "cinder-csi", "/csi/attacher/image/tag"), "v4@" + kDigest);
  EXPECT_EQ(value(spec, "prometheus-adapter", "/rules/existing"), "rules");
}

TEST(Magnum, whatever_has_no_effect_is_reported) {
  const Translation made = translate(yaml("{image_id: debian, keypair_id: mine, labels: {use_podman: true, colour: "
                                          "red, grafana_tag: '9', boot_volume_size: 9}}"),
                                     {});
  const std::string notes = join(made.notes, "\n");
  for (const std::string& name : words("image_id keypair_id use_podman colour grafana_tag boot_volume_size"))
    EXPECT_THAT(notes, HasSubstr(name + " has no effect"));
  EXPECT_EQ(made.notes.size(), 6U);
}

TEST(Magnum, what_cannot_be_done_or_is_not_allowed_is_refused_by_name) {
  EXPECT_THAT(refusal("{coe: swarm}"), HasSubstr("coe: only kubernetes"));
  EXPECT_THAT(refusal("{labels: {kube_tag: latest}}"), HasSubstr("kube_tag: \"latest\" names no release"));
  EXPECT_THAT(refusal("{labels: {monitoring_enabled: ture}}"), HasSubstr("true or false"));
  EXPECT_THAT(refusal("{labels: {helm_client_tag: v3.2.1}}"), HasSubstr("has not allowed"));
  EXPECT_THAT(refusal("{labels: {helm_client_url: 'file:///bin/sh'}}", kOnOpenStack), HasSubstr("not an http"));
  EXPECT_THAT(refusal("{fixed_network: management}", kOnOpenStack), HasSubstr("has not allowed the network"));
}

TEST(Magnum, an_upgrade_drops_what_only_the_old_template_said_and_keeps_other_edits) {
  const Json before = translate(yaml("{http_proxy: 'proxy:3128', labels: {kube_tag: v1.33.4, metrics_server_enabled: "
                                     "true, kubeapi_options: --v=4}}"),
                                {})
                          .spec;
  const Json now = translate(yaml("{labels: {kube_tag: v1.34.3}}"), {}).spec;
  Json spec = yaml("{addons: [{name: own}], apiServer: {extraArgs: {own: '1'}}}");
  retranslate(spec, {}, before);
  spec["nodeGroups"][1]["count"] = 7;
  spec["nodeGroups"].push_back({{"name", "extra"}});
  retranslate(spec, before, now);
  EXPECT_EQ(spec["kubernetes"]["version"], "1.34.3");
  EXPECT_EQ(spec["addons"], yaml("[{name: own}]"));
  EXPECT_EQ(spec["apiServer"], yaml("{extraArgs: {own: '1'}}"));
  EXPECT_FALSE(spec.contains("httpProxy"));
  EXPECT_EQ(spec["nodeGroups"].size(), 3U);
  EXPECT_EQ(spec["nodeGroups"][1]["count"], 7);
}

TEST(Magnum, the_manual_has_every_label) {
  const std::string page = os::read_file(SOURCE_DIR "/docs/magnum.md");
  for (const std::string& label : known_labels()) EXPECT_TRUE(contains(page, "`" + label + "`")) << label;
}

}  // namespace
}  // namespace slipway::magnum
