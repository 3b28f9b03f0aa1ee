// OpenStack Magnum: what `openstack coe` shows of a template, a cluster and its node groups. The table is the API's.
#include <algorithm>

#include "base/error.h"
#include "base/yaml.h"
#include "frontends/import/components.h"
#include "frontends/import/groups.h"
#include "frontends/import/settings.h"
#include "frontends/import/tools.h"
#include "frontends/magnum/translation.h"

namespace slipway::importing {
namespace {

constexpr const char* kOfOldCluster = "it describes the old cluster, and is no setting";

bool is_template(const spec::Node& document) { return document.find("coe") != nullptr; }
bool is_cluster(const spec::Node& document) { return document.find("cluster_template_id") != nullptr; }
bool is_group(const spec::Node& document) {
  return document.find("cluster_id") != nullptr && document.find("role") != nullptr;
}
bool owns(const spec::Node& document) { return is_template(document) || is_cluster(document) || is_group(document); }

// The client shows a template's nulls as dashes.
bool is_given(const Field& field) {
  return field && (field.is_map() || field.is_list() || !is_one_of(field.peek(), {"", "-", "None"}));
}

// Documents laid over each other, as the table takes them, and the field behind each name.
class Fields {
 public:
  void add(Draft& draft, const Field& document) {
    static const Strings of_table = words(
        "coe tls_disabled network_driver apiserver_port dns_nameserver volume_driver keypair keypair_id "
        "insecure_registry "
        "registry_enabled docker_storage_driver floating_ip_enabled http_proxy https_proxy no_proxy "
        "external_network_id "
        "fixed_network fixed_subnet flavor_id master_flavor_id image_id docker_volume_size name role node_count "
        "master_count "
        "min_node_count max_node_count coe_version");
    for (const Field& field : document.entries()) {
      if (!is_given(field)) {
        field.take();
      } else if (field.key() == "labels") {
        add_labels(draft, field);
      } else if (is_one_of(field.key(), of_table)) {
        const std::string text = field.text();
        remember(field.key(), field, json[field.key()], is_one_of(lower(text), {"true", "false"}) ? lower(text) : text);
      } else if (field.key() == "master_lb_enabled") {
        if (!field.is_true()) field.changed("the API always has a load balancer");
      } else {
        field.leave(kOfOldCluster);
      }
    }
  }

  Field operator[](const std::string& name) const { return origins_.contains(name) ? origins_.at(name) : Field(); }
  Field label(const std::string& name) const { return (*this)["labels." + name]; }

  // The table's errors and notes begin with the name of their label or field.
  Field subject_of(const std::string& message) const {
    for (std::string word : words(message)) {
      if (word.ends_with(':')) word.pop_back();
      if (label(word) || (*this)[word]) return label(word) ? label(word) : (*this)[word];
    }
    return {};
  }

  Json json = Json::object();

 private:
  void remember(const std::string& name, const Field& field, Json& value, const std::string& text) {
    if (!value.is_null() && value != text && name != "name")
      origins_[name].leave("the cluster's own value stands over it");
    origins_[name] = field;
    value = text;
  }

  void add_labels(Draft& draft, Field labels) {
    // Older clients print Python's own spelling of a map, which YAML can read.
    if (!labels.is_map()) {
      labels.take();
      const std::vector<spec::NodePtr> roots = draft.source.roots_in(*labels.node());
      labels = roots.empty() ? Field() : draft.source.open(roots.front(), "labels");
    }
    for (const Field& one : labels.entries()) {
      const std::string name = lower(trim(one.key()));
      remember("labels." + name, one, json["labels"][name], one.text());
    }
  }

  std::map<std::string, Field> origins_;
};

magnum::Translation translated(const Fields& fields, const std::function<magnum::Translation()>& translate) {
  magnum::Translation made;
  try {
    made = translate();
  } catch (const Error& error) {
    fields.subject_of(error.what()).refuse(error.what());
  }
  for (const std::string& note : made.notes) {
    const Field from = fields.subject_of(note);
    const std::string why = note.substr(note.find(": ") + 2);
    if (from.key().starts_with("keypair")) {
      for (const char* name : {"keypair", "keypair_id"})
        fields[name].report(Outcome::fill_in, "give the public key itself, in the provider's authorizedKeys");
    } else if (from.key() == "insecure_registry" || from.key() == "registry_enabled") {
      from.report(Outcome::fill_in, "list the registry under `registries`");
    } else if (from.key() == "keystone_auth_enabled" || from.key() == "k8s_keystone_auth_tag") {
      from.report(Outcome::fill_in,
                  "list the entry keystone-auth with your Keystone's URL, and its authenticationWebhook");
    } else if (from.key() != "floating_ip_enabled") {
      from.leave(why);
    }
  }
  return made;
}

void set_size(Json& group, const Fields& fields, const std::string& count_field, const Field& least, const Field& most,
              bool scales) {
  magnum::size_group(group, fields[count_field].number().value_or(1), least.number().value_or(1),
                     scales ? most.number() : std::nullopt);
  if (group.contains("autoscale")) {
    fields[count_field].leave("a group that scales starts with its fewest nodes");
    most.changed("groups scale while `slipway serve` runs");
  } else {
    for (const Field& bound : {least, most}) bound.leave("the group does not scale");
  }
}

// The table passes flags on as they are, and the source's may be those of an old release.
void filter_flags(Draft& draft, Json& spec, const Fields& fields) {
  for (const auto& [section, label] : {std::pair{"apiServer", "kubeapi_options"},
                                       {"controllerManager", "kubecontroller_options"},
                                       {"scheduler", "kubescheduler_options"},
                                       {"kubelet", "kubelet_options"},
                                       {"kubeProxy", "kubeproxy_options"}}) {
    for (const auto& [name, values] : dig(spec, fmt::format("/{}/extraArgs", section)).items()) {
      const Field plugins = name == "enable-admission-plugins" ? fields.label("admission_control_list") : Field();
      for (const Json& value : values)
        Component(draft, section).flag(name, value.get<std::string>(), plugins ? plugins : fields.label(label));
    }
    spec.erase(section);
    // The gates have lost their label on the way, so each label is searched for its own.
    for (const auto& [name, value] : dig(spec, "/kubernetes/featureGates").items()) {
      if (contains(fields.label(label).peek(), name + "="))
        set_feature_gate(draft, name, value.get<std::string>(), fields.label(label));
    }
  }
  spec.erase("kubernetes");
}

// The field or label whose text a value is, if there is one.
Field origin_of(const Fields& fields, const Json& value) {
  const std::string text = value.is_string() ? value.get<std::string>() : "";
  for (const auto& [name, given] : fields.json.items()) {
    if (given == text) return fields[name];
  }
  for (const auto& [name, given] : dig(fields.json, "/labels").items()) {
    if (given == text) return fields.label(name);
  }
  return {};
}

void lay(Draft& draft, const Fields& fields, const std::string& place, const Json& value) {
  if (value.is_object() && !value.empty()) {
    for (const auto& [key, part] : value.items()) lay(draft, fields, place + step(key), part);
  } else if (!value.is_null() && value != Json::array() && value != Json::object()) {
    const Field from = origin_of(fields, value.is_array() ? value.front() : value);
    if (draft.source.secrets.found_in(value.is_string() ? value : Json()))
      return draft.ask("it is left out, since it holds a secret; add it yourself", "", from);
    draft.put(place, value, value.is_string() || value.front().is_string() ? from : Field());
  } else if (place.ends_with("/openstack/addons")) {
    draft.at(place) = value;
  }
}

void node_groups(Draft& draft, Json& list, const Fields& fields, const std::vector<Field>& documents,
                 const magnum::Terms& terms) {
  const bool scales = magnum::is_on(magnum::labels_of(fields.json, terms), "auto_scaling_enabled");
  set_size(list[0], fields, "master_count", {}, {}, false);
  set_size(list[1], fields, "node_count", fields.label("min_node_count"), fields.label("max_node_count"), scales);
  if (!fields["node_count"])
    draft.ask("a template has no sizes; give them here, or import what `cluster show` prints too", "/nodeGroups");
  for (const Field& document : documents) {
    Fields own;
    own.add(draft, document);
    magnum::take_secrets(own.json);
    Json group =
        translated(own, [&] { return magnum::translate_group(own.json, dig(fields.json, "/labels"), terms); }).spec;
    set_size(group, own, "node_count", own["min_node_count"], own["max_node_count"],
             scales && group["role"] == "worker");
    group["name"] = as_label(dig_text(group, "/name"), 58);
    const auto same =
        std::find_if(list.begin(), list.end(), [&](const Json& other) { return other["name"] == group["name"]; });
    (same == list.end() ? list.emplace_back() : *same) = group;
  }
  // A cluster's count is of all its groups' workers.
  if (list.size() > 2 &&
      std::ranges::none_of(documents, [](const Field& one) { return one["name"].peek() == magnum::kWorkers; }) &&
      list[1].contains("count")) {
    int64_t others = 0;
    for (const Field& document : documents)
      others += document["role"].peek() == "master" ? 0 : document["node_count"].number().value_or(0);
    list[1]["count"] = std::max<int64_t>(dig_number(list[1], "/count") - others, 0);
  }
}

// The load balancer has a floating IP if the nodes have, unless its own label says otherwise.
void topology(Draft& draft, const Fields& fields) {
  const bool nodes_are_public = fields["floating_ip_enabled"].truth().value_or(true);
  const Field balancer = fields.label("master_lb_floating_ip_enabled");
  const bool api_is_public = balancer.truth().value_or(nodes_are_public);
  const std::string place = "/provider/openstack/topology";
  draft.put(place, !api_is_public ? "private" : nodes_are_public ? "public" : "bastion");
  if (!api_is_public)
    draft.ask("the API had no floating IP, so nothing has one, and Slipway needs a route to the nodes", place,
              balancer ? balancer : fields["floating_ip_enabled"]);
}

void convert(Draft& draft) {
  Field shown[2];  // the template, and the cluster
  std::vector<Field> groups;
  for (const spec::NodePtr& root : draft.source.roots()) {
    if (!owns(*root)) {
      leave_stranger(draft, root);
    } else if (is_group(*root)) {
      groups.push_back(draft.source.open(root));
    } else if (Field& slot = shown[is_cluster(*root) ? 1 : 0]; slot) {
      draft.source.refuse(root->at, fmt::format("this is a second {}; import one at a time",
                                                is_cluster(*root) ? "cluster" : "template"));
    } else {
      slot = draft.source.open(root);
    }
  }
  const auto& [model, cluster] = shown;
  if (!model)
    draft.source.refuse(draft.source.roots().front()->at,
                        "there is no template; add the file that `openstack coe cluster template show -f yaml` prints");
  if (const Field id = cluster["cluster_template_id"];
      id && model["uuid"] && !is_one_of(id.peek(), {model["uuid"].peek(), model["name"].peek()}))
    id.refuse("the cluster is of another template than the one given");
  Fields fields;
  fields.add(draft, model);
  fields.add(draft, cluster);
  for (const auto& [name, secret] : magnum::take_secrets(fields.json))
    draft.source.secrets.add(std::string(secret.reveal()));
  set_name(draft, fields["name"], "magnum");
  set_kubernetes(draft, fields.label("kube_tag") ? fields.label("kube_tag") : fields["coe_version"]);
  if (fields.label("kube_tag")) fields["coe_version"].leave(kOfOldCluster);
  set_release(draft, "etcd", fields.label("etcd_tag"));
  set_release(draft, "containerd", fields.label("containerd_version"));
  Json input = fields.json;
  for (const char* label : {"kube_tag", "etcd_tag", "containerd_version"}) input["labels"][label] = "";
  input["labels"].erase("master_lb_floating_ip_enabled");

  magnum::Terms terms{.provider = "openstack", .helm_client = true};
  for (const char* name : {"external_network_id", "fixed_network", "fixed_subnet"})
    terms.networks.push_back(dig_text(input, std::string("/") + name));
  Json spec = translated(fields, [&] { return magnum::translate(input, terms); }).spec;
  node_groups(draft, spec["nodeGroups"], fields, groups, terms);
  filter_flags(draft, spec, fields);
  lay(draft, fields, "", spec);
  for (const Json& group : spec["nodeGroups"]) {
    for (const Json& zone : dig(group, "/zones")) draft.append("/provider/openstack/zones", zone);
  }
  topology(draft, fields);
  if (!draft.get("/httpProxy/credentials").is_null())
    draft.need_secret(dig_text(draft.spec, "/httpProxy/credentials/secret"), {});
  if (contains(compact(spec), "magnum-grafana"))
    fields.label("grafana_admin_passwd")
        .changed("the spec refers to the stored secret " + draft.need_secret("magnum-grafana", {}));
  if (draft.get("/provider/openstack/addons") != Json::array()) {
    for (const char* name : {"openstack-credential-id", "openstack-credential-secret"}) draft.need_secret(name, {});
  }
  for (const auto& [label, value] : dig(input, "/labels").items()) {
    if (label.ends_with("_chart_tag") || label == "calico_tag")
      draft.ask("this must be a version of the catalogue's chart, and Magnum's own are of other charts", "",
                fields.label(label));
  }
  draft.choose("an add-on is off unless a label turns it on, though Magnum runs some by default");
  if (contains(lower(fields["image_id"].peek()), "coreos"))
    draft.ask("Slipway installs packages on its machines, so this needs an image such as Debian's",
              "/nodeGroups/0/machine/image", fields["image_id"]);
  settle_oidc(draft);
  mention_pod_security(draft);
  settle_controllers(draft);
  settle_cloud(draft, "openstack");
}

}  // namespace

Tool magnum_tool() {
  return {"magnum", "Magnum",
          "what `openstack coe cluster template show` and `cluster show` print with -f yaml or -f json", owns, convert};
}

}  // namespace slipway::importing
