#include "core/plan/reasons.h"

#include <algorithm>

#include "base/error.h"
#include "core/plan/config_changes.h"
#include "core/render/blend.h"
#include "core/render/manifests.h"
#include "core/render/node.h"
#include "core/spec/withheld.h"

namespace slipway::plan {
namespace {

constexpr const char* kNone = "(none)";

void add_once(Strings& list, const std::string& item) {
  if (!is_one_of(item, list)) list.push_back(item);
}

// "CAUSE; CAUSE: ACTION".
std::string because(Strings causes, const Strings& more, const std::string& action) {
  causes.insert(causes.end(), more.begin(), more.end());
  return causes.empty() ? action : join(causes, "; ") + ": " + action;
}

Strings edits_under(const Inputs& inputs, const Strings& prefixes) {
  Strings edits;
  for (const Change& change : inputs.changes) {
    const auto covers = [&](const std::string& prefix) { return change.field.starts_with(prefix); };
    if (std::ranges::any_of(prefixes, covers)) edits.push_back(change.str());
  }
  return edits;
}

// What no edit of the spec explains, such as a flag that a newer Slipway sets.
Strings unexplained(const Inputs& inputs, const Subject& subject, const Strings& restarted) {
  Strings found;
  if (subject.state != nullptr && subject.state->config) {
    const NodeConfig& current = *subject.state->config;
    const NodeConfig target = render::node_config(inputs.spec, inputs.cluster, *subject.entry);
    found = restarted.empty() ? quiet_changes(current, render::blend(current, target, {}))
                              : component_changes(current, target, restarted);
  }
  return found.empty() ? Strings{"its config differs from the spec"} : found;
}

// Each label and taint, by what a plan calls it.
StringMap by_name(const Marks& marks) {
  StringMap named;
  for (const auto& [key, value] : marks.labels) {
    // The empty key is the note that labelling was interrupted.
    if (!key.empty()) named["label " + key] = value.empty() ? R"("")" : value;
  }
  for (const Taint& taint : marks.taints) {
    std::string& text = named["taint " + taint.key];
    text += (text.empty() ? "" : ", ") + (taint.value.empty() ? "" : taint.value + ":") + taint.effect;
  }
  return named;
}

}  // namespace

Strings edits_of(const Inputs& inputs) {
  Strings edits;
  for (const Change& change : inputs.changes) {
    // The step of an add-on that comes or goes lists its objects, and a new group's empty settings say nothing.
    const bool is_empty = is_one_of(change.from == kNone ? change.to : change.from, {"false", "[]", R"("")"});
    if (!change.of_whole_item || !(is_empty || change.field.starts_with("addons["))) edits.push_back(change.str());
  }
  return edits;
}

Reason reason_for(const Inputs& inputs, const Subject& subject, const Strings& components) {
  Strings started;
  Strings restarted;
  Strings edits;
  Strings others;
  bool drops_proxy = false;
  for (const std::string& name : components) {
    if (name == component::kKubeProxy && inputs.spec.network.service_proxy == ServiceProxy::none) {
      drops_proxy = true;
      continue;
    }
    const Component* old = subject.running(name);
    const bool is_proxy = name == component::kHaproxy;
    if (old == nullptr && !(is_proxy && subject.running(component::kKubelet) != nullptr)) {
      started.push_back(name);
      continue;
    }
    restarted.push_back(name);
    bool versioned = false;
    for (const Change& change : inputs.changes) {
      if (!bears_on(change, name, subject.group->name)) continue;
      add_once(edits, change.str());
      versioned |= change.field.ends_with(".version") && change.to != kNone && change.from != kNone;
    }
    const std::string wanted = is_proxy ? "" : inputs.cluster.assets->program(name).version.str();
    if (!is_proxy && !versioned && old->version != wanted)
      others.push_back(fmt::format("{} {} -> {}", name, old->version, wanted));
  }
  if (const auto& rotation = inputs.cluster.keys.rotation)
    others.push_back("the rotation of " + describe_subjects(rotation->subjects));
  if (subject.state != nullptr && subject.state->config && subject.state->config->era != inputs.cluster.era)
    others.emplace_back("etcd was founded anew while it was away");

  Strings actions;
  if (!restarted.empty()) actions.push_back("restart " + join(restarted, ", "));
  if (!started.empty()) actions.push_back("start " + join(started, ", "));
  if (drops_proxy) actions.emplace_back("stop kube-proxy and remove its rules");
  const std::string action = join(actions, "; ");
  if (restarted.empty()) return {action, action};
  if (edits.empty() && others.empty()) others = unexplained(inputs, subject, restarted);
  return {because(edits, others, action), because({}, others, action)};
}

Reason reason_to_configure(const Inputs& inputs, const Subject& subject) {
  Strings fields = words(
      "api.extraSANs api.endpoint api.virtualIP security.certificateLifetime assets kubernetes.version registries "
      "backup");
  for (const std::string& own : words("taints schedulable files sysctls staticPods hostAliases clusterDNS"))
    fields.push_back("nodeGroups[" + subject.group->name + "]." + own);
  const Strings edits = edits_under(inputs, fields);
  if (!edits.empty()) return {because(edits, {}, "no restart"), "update its config, with no restart"};
  const std::string text = because({}, unexplained(inputs, subject, {}), "no restart");
  return {text, text};
}

Reason reason_to_label(const Inputs& inputs, const NodeGroup& group, const Marks& old) {
  const StringMap before = by_name(old);
  const StringMap after = by_name(render::marks(inputs.spec, group));
  const std::string section = "nodeGroups[" + group.name + "].";
  const bool is_new = old == Marks{};
  // After an interruption the record has all that the node may have been given, so any of them may be missing.
  const bool was_interrupted = old.labels.contains("");
  StringMap all = before;
  all.insert(after.begin(), after.end());
  Strings full;
  Strings effects;
  for (const auto& item : all) {
    const std::string& name = item.first;
    const std::string from = before.contains(name) ? before.at(name) : kNone;
    const std::string to = after.contains(name) ? after.at(name) : kNone;
    if (from == to && !was_interrupted) continue;
    const std::string field = section + "labels." + name.substr(name.find(' ') + 1);
    const auto edit = std::ranges::find(inputs.changes, field, &Change::field);
    if (!is_new && name.starts_with("label") && edit != inputs.changes.end()) {
      full.push_back(edit->str());
      effects.push_back((to == kNone ? "remove " : "set ") + name);
    } else {
      full.push_back(from == to ? fmt::format("{} is still {}", name, to) : Change{name, from, to}.str());
      effects.push_back(full.back());
    }
  }
  if (full.empty()) full = effects = {"its taints change places"};
  const Strings causes = is_new ? Strings{} : edits_under(inputs, {section + "taints", section + "schedulable"});
  return {because(causes, {}, join(full, "; ")), join(effects, "; ")};
}

Reason reason_to_record(const Inputs& inputs) {
  return inputs.is_recorded ? reason_under(inputs, {}, "its last apply did not finish")
                            : reason_under(inputs, {""}, "the spec was edited");
}

Reason reason_under(const Inputs& inputs, const Strings& prefixes, const std::string& otherwise) {
  const Strings edits = edits_under(inputs, prefixes);
  return {edits.empty() ? otherwise : join(edits, "; "), otherwise};
}

std::string changes_under(const Inputs& inputs, const Strings& prefixes, const std::string& otherwise) {
  return reason_under(inputs, prefixes, otherwise).full;
}

bool are_same_manifests(const Strings& recorded, const Strings& wanted) {
  return std::ranges::equal(recorded, wanted, [](const std::string& one, const std::string& other) {
    return one == other || contains(one, spec::kWithheld);
  });
}

Strings manifest_changes(const Strings& from, const Strings& to) {
  const auto name_of = [](const std::string& manifest) {
    const Strings parts = split(render::identity_of(manifest), '/');
    return parts[0] + " " + (parts[1].empty() ? "" : parts[1] + "/") + parts[2];
  };
  StringMap old;
  for (const std::string& manifest : from) old[name_of(manifest)] = manifest;
  Strings lines;
  for (const std::string& manifest : to) {
    const auto twin = old.extract(name_of(manifest));
    if (twin && are_same_manifests({twin.mapped()}, {manifest})) continue;
    lines.push_back((twin ? "~ " : "+ ") + name_of(manifest));
    if (!twin) continue;
    for (const Change& change : changes_between(twin.mapped(), manifest)) lines.push_back("    " + change.str());
  }
  for (const auto& [name, manifest] : old) lines.push_back("- " + name);
  return lines;
}

}  // namespace slipway::plan
