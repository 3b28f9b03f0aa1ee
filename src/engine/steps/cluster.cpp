// The steps that act on Kubernetes objects.
#include <set>

#include "core/render/manifests.h"
#include "core/render/node.h"
#include "engine/addons.h"
#include "engine/steps/members.h"
#include "engine/steps/readiness.h"
#include "engine/steps/steps.h"

namespace slipway::engine {
namespace {

// A new API is at its busiest, and one at a time these would take seconds.
void apply_all(Operation& operation, const Strings& manifests, const Wait& wait = {}) {
  operation.world.clock.in_parallel(manifests.size(), 8, [&](size_t i) {
    operation.retry(
        "the API", [&] { operation.kubernetes().apply(manifests[i]); }, wait);
  });
}

void put_dns(Operation& operation, const Strings& manifests, const Wait& wait = {}) {
  operation.world.connector.addons().put_dns(operation.cluster(), manifests, pacing_for(operation, "", wait));
}

void apply_waves(Operation& operation, const std::vector<Strings>& waves) {
  apply_all(operation, waves.at(0));
  operation.for_each(2,
                     [&](size_t i) { i == 0 ? apply_all(operation, waves.at(1)) : put_dns(operation, waves.at(2)); });
}

void await_api(Operation& operation, void (ports::Kubernetes::*check)()) {
  operation.retry("the API", [&] {
    watch_components(operation);
    (operation.kubernetes().*check)();
  });
}

// A new apiserver idles for a second before it makes its roles, and then all its clients start at once.
void found_objects(Operation& operation, const std::vector<Strings>& waves) {
  const std::string& name = operation.spec.name;
  operation.say(name, "waiting for the API");
  await_api(operation, &ports::Kubernetes::check_takes_objects);
  operation.say(name, "applying access rules and CoreDNS");
  bool is_applied = false;
  try {
    apply_waves(operation, waves);
    is_applied = true;
  } catch (const Error& error) {
    // It may not yet have had kube-system, or its range of Service addresses. Any other cause shows again below.
    if (error.kind() != ErrorKind::failed && error.kind() != ErrorKind::invalid) throw;
  }
  await_api(operation, &ports::Kubernetes::check_ready);
  if (!is_applied) apply_waves(operation, waves);
}

// Deleting it is how certificates that were handed out are revoked, so it is made once and never put back.
bool is_revocable(const std::string& manifest) {
  return render::identity_of(manifest) == std::string("ClusterRoleBinding//") + group::kAdmins;
}

// Makes `kept` the core objects, and removes any other that Slipway has applied.
void prune_to(Operation& operation, const Strings& kept) {
  const Cluster cluster = operation.cluster();
  std::set<std::string> handled;
  for (const std::string& manifest : kept) handled.insert(render::identity_of(manifest));
  for (const std::string& manifest : render::flatten({cluster.manifests, cluster.manifests_tried})) {
    if (!handled.insert(render::identity_of(manifest)).second) continue;
    operation.retry(
        "the API", [&] { operation.kubernetes().remove(manifest); }, kUndoing);
  }
  operation.record([&](Cluster& record) {
    record.manifests = kept;
    record.manifests_tried.clear();
  });
}

void await_dns_rollout(Operation& operation) {
  operation.wait_for("CoreDNS",
                     [&]() -> std::string {
                       const std::string warning = awaited_by_dns(operation);
                       if (operation.kubernetes().dns_rolled_out()) return "";
                       return warning.empty() ? "its new pods are not all ready" : warning;
                     },
                     {.pace = 250ms});
}

void add_marks(Marks& marks, const Marks& more) {
  marks.labels.insert(more.labels.begin(), more.labels.end());
  for (const Taint& taint : more.taints) {
    if (std::ranges::count(marks.taints, taint) == 0) marks.taints.push_back(taint);
  }
}

}  // namespace

void expose_api(Operation& operation, const Step&) { publish_controllers(operation); }

void apply_manifests(Operation& operation, const Step& step) {
  const Cluster cluster = operation.cluster();
  std::vector<Strings> waves = render::core_manifests(operation.spec, cluster);
  const Strings wanted = render::flatten(waves);
  operation.record([&](Cluster& record) {
    for (const std::string& manifest : wanted) {
      if (!is_one_of(manifest, record.manifests_tried)) record.manifests_tried.push_back(manifest);
    }
  });
  if (!cluster.created) {
    waves.at(1).push_back(render::controllers_manifest(cluster));
    found_objects(operation, waves);
    return prune_to(operation, wanted);
  }

  std::erase_if(waves.front(), is_revocable);
  operation.say(step.target, "applying access rules and CoreDNS");
  try {
    apply_waves(operation, waves);
    await_dns_rollout(operation);
  } catch (Error& error) {
    if (error.kind() != ErrorKind::failed) throw;
    // The old pods still serve, but would read the new Corefile as soon as they restarted.
    std::set<std::string> of_dns;
    for (const std::string& manifest : waves.at(2)) of_dns.insert(render::identity_of(manifest));
    Strings dns;
    Strings others;
    for (const std::string& manifest : cluster.manifests) {
      if (!is_revocable(manifest)) (of_dns.contains(render::identity_of(manifest)) ? dns : others).push_back(manifest);
    }
    apply_all(operation, others, kUndoing);
    put_dns(operation, dns, kUndoing);
    prune_to(operation, cluster.manifests);
    throw Error(ErrorKind::failed, "{}\nits previous config is back", error.what())
        .next(error.next_step().empty() ? "mend spec.dns and apply it" : error.next_step());
  }
  prune_to(operation, wanted);
}

// Every node's config follows from the record, so the next plan gives each its own.
void enforce_policies(Operation& operation, const Step&) {
  operation.record([](Cluster& cluster) { cluster.enforces_policies = true; });
  operation.plan_is_stale = true;
}

void label_node(Operation& operation, const Step& step) {
  const RosterEntry node = operation.node(step.target);
  const Marks wanted = render::marks(operation.spec, group_named(operation.spec, node.group));
  Marks old;
  // From here on the steward may give these to any node of the group, so each of them is noted as due. The empty key is
  // no label: it keeps the note unlike any spec until the node's own step is done.
  operation.record([&](Cluster& cluster) {
    for (const RosterEntry& other : cluster.roster) {
      if (other.group != node.group || cluster.marks[other.name] == wanted) continue;
      add_marks(cluster.marks[other.name], wanted);
      cluster.marks[other.name].labels[""] = "";
    }
    old = cluster.marks[node.name];
  });
  old.labels.erase("");
  operation.retry("the API", [&] { operation.kubernetes().apply(render::group_manifest(node.group, wanted.labels)); });
  operation.wait_for("its kubelet to register",
                     [&]() -> std::string {
                       if (operation.kubernetes().mark(node.name, old, wanted)) return "";
                       const std::string awaited = awaited_by(node, operation.agents().status(node), {});
                       return awaited.empty() ? "there is no such Node" : awaited;
                     },
                     {.pace = 100ms});
  operation.record([&](Cluster& cluster) { cluster.marks[node.name] = wanted; });
}

}  // namespace slipway::engine
