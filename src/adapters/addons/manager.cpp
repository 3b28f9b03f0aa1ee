#include "adapters/addons/manager.h"

#include "adapters/addons/catalog.h"
#include "adapters/addons/pruning.h"
#include "adapters/addons/survey.h"
#include "base/error.h"
#include "core/model/addons.h"

namespace slipway::addons {
namespace {

constexpr int kAddonsAtOnce = 8;

bool may_pass(const Error& error) {
  return error.kind() == ErrorKind::unavailable || error.kind() == ErrorKind::outcome_unknown;
}

Strings names_in(const auto& map) {
  Strings names;
  for (const auto& entry : map) names.push_back(entry.first);
  return names;
}

[[noreturn]] void refuse_name(const std::string& name, const Strings& known, std::string_view holder) {
  const auto guess = closest(name, known);
  throw Error(ErrorKind::invalid, "{} has no add-on \"{}\"{}", holder, name,
              guess ? "; did you mean \"" + *guess + "\"?" : "");
}

}  // namespace

std::string Manager::look(Spec& spec, const Cluster& cluster) {
  snapshot_ = {};
  generated_.use(nullptr, std::nullopt);
  if (spec.in_cloud() && cluster.site) spec.provider.cloud.facts = cluster.site->facts;
  if (!cluster.created && !cluster.has_addons && !spec.is_existing()) return "";
  connection_ = connect_(cluster);
  spec.kubernetes.version = connection_.version.value_or(spec.kubernetes.version);
  tenant_ = spec.is_existing() ? spec.name : "";
  try {
    snapshot_ = {connection_.client.get(), Records(*connection_.client).heads(), Kinds::discover(*connection_.client),
                 connection_.with_kubeconfig};
  } catch (const Error& error) {
    if (!may_pass(error)) throw;
    return error.what();
  }

  if (!tenant_.empty() && !snapshot_.heads.empty()) {
    if (const std::string owner = Records(*snapshot_.client).tenant(); owner != tenant_) {
      throw Error(ErrorKind::invalid, "that cluster's add-ons are those of {}, and this spec would remove them",
                  owner.empty() ? "the spec that built it" : "a spec named " + owner)
          .next("add to that spec instead");
    }
  }
  if (const auto dns = snapshot_.heads.extract(kDnsAddon)) {
    for (const auto& [key, entry] : dns.mapped().inventory) built_in_[key] = kDnsAddon;
  }
  generated_.use(snapshot_.client, connection_.authority);
  return "";
}

void Manager::render(const Spec& spec, const std::vector<AddonSpec>& addons) {
  goals_.clear();
  Supplies supplies(spec, outside_);
  const Resolver resolver{spec, outside_.secret, generated_};
  for (const AddonSpec& addon : addons) {
    with_context("add-on " + addon.name, [&] {
      const Values values = resolver.resolve(addon.values);
      secrets_[addon.name] = values.generated;
      goals_[addon.name] = renderer_.render(addon, values, supplies, snapshot_);
    });
  }
}

void Manager::claim(const std::string& name, Plan& plan) {
  const Goal& goal = goals_.at(name);
  std::set<std::string> unserved;
  keep_namespace_and_crd({.ref = {.space = goal.settings.space}}, claims_);
  for (const Json& object : goal.release->objects) {
    const Address address = snapshot_.kinds.locate(ref_of(object), goal.settings.space);
    const Ref& ref = address.ref;
    if (address.resource.empty() && snapshot_.client != nullptr) unserved.insert(ref.kind + " in " + ref.api_version);
    // Whether it has a namespace is not known yet.
    if (address.resource.empty() && ref.space.empty()) continue;
    claims_.insert(ref.key());
    keep_namespace_and_crd(address, claims_);
    const auto [owner, is_first] = owners_.emplace(ref.key(), name);
    if (is_first) continue;
    throw Error(ErrorKind::invalid, "add-on {} gives {}{}", name, ref.str(),
                owner->second == name ? " twice" : ", and so does " + owner->second)
        .next("remove one of them");
  }
  for (const std::string& kind : unserved)
    plan.warnings.push_back(fmt::format("add-on {}: the cluster serves no {}, and no add-on defines it", name, kind));
}

void Manager::add_removals(const PlanOptions& options) {
  for (const auto& [name, head] : snapshot_.heads) {
    goals_.try_emplace(name, Goal{head.settings});
    if (is_one_of(name, options.purge)) continue;
    for (const auto& [key, entry] : head.inventory) keep_namespace_and_crd(entry.address, claims_);
  }
  for (const std::string& name : options.purge) {
    if (goals_.contains(name)) goals_.at(name).purge = true;
    if (!goals_.contains(name) && !has_planned_) refuse_name(name, names_in(goals_), "the cluster");
  }
}

// Those that go come last, so that one that is renamed hands its objects over; and before what they were waiting for.
void Manager::add_steps(Plan& plan) {
  const std::optional<Pause> pause = snapshot_.client != nullptr ? Records(*snapshot_.client).pause() : std::nullopt;
  std::map<std::string, Strings> after;
  for (const auto& [name, goal] : goals_) after[name] = goal.settings.after;
  std::map<std::string, int> depth = depths(after);
  Survey survey(snapshot_, claims_);
  std::vector<Ref> written;
  std::vector<std::pair<std::string, Refusal>> refusals;
  for (const auto& item : goals_) {
    const std::string& name = item.first;
    Finding finding;
    try {
      finding = with_context("add-on " + name, [&] { return survey.of(name, item.second); });
    } catch (const Error& error) {
      // What serves its kinds may be on a node that this very plan mends.
      if (!may_pass(error)) throw;
      finding.reason = fmt::format("it is compared once the API answers for it: {}", error.what());
    }
    if (finding.is_drift && pause) {
      plan.warnings.push_back(fmt::format("add-on {} has drifted, and stays so until `slipway resume`", name));
    } else if (!finding.reason.empty()) {
      written.insert(written.end(), finding.written.begin(), finding.written.end());
      for (const Refusal& refusal : finding.refusals) refusals.emplace_back(name, refusal);
      const bool stays = item.second.release != nullptr;
      plan.steps.push_back({.action = stays ? Action::apply_addon : Action::remove_addon,
                            .target = name,
                            .reason = std::move(finding.reason),
                            .deletions = std::move(finding.deletions),
                            .stage = stays ? depth[name] : 2 * static_cast<int>(goals_.size()) - depth[name],
                            .width = kAddonsAtOnce,
                            .details = std::move(finding.details)});
    }
  }
  for (const auto& [name, refusal] : refusals) {
    const std::string text =
        fmt::format("add-on {}: a dry run of {} fails: {}", name, refusal.ref.str(), refusal.message);
    if (may_be_lifted(refusal, written)) {
      plan.warnings.push_back(text + "; what this plan changes first may mend that");
    } else {
      plan.blockers.push_back(text + (refusal.cause == Refusal::Cause::unavailable
                                          ? "; bring back what does not answer"
                                          : "; correct the add-on, or delete an object that cannot change so"));
    }
  }
  std::ranges::stable_sort(plan.steps, {}, &Step::stage);
}

Plan Manager::plan(const Spec& wanted, const Cluster& cluster, const PlanOptions& options) {
  Plan plan;
  Spec spec = wanted;
  std::string silence;
  try {
    silence = look(spec, cluster);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::denied || has_planned_) throw;
    plan.warnings.push_back(fmt::format("add-ons are not compared: {}", error.what()));
    return plan;
  }
  const std::vector<AddonSpec> addons = expand_addons(spec, plan.warnings);
  if (spec.kubernetes.version.series() != wanted.kubernetes.version.series()) {
    plan.warnings.push_back(fmt::format("the spec has Kubernetes {}, and add-ons are rendered for the {} that runs",
                                        wanted.kubernetes.version.str(), spec.kubernetes.version.str()));
  }
  if (!silence.empty()) {
    plan.left_alone = {silence};
    for (const AddonSpec& addon : addons) {
      with_context("add-on " + addon.name, [&] { Resolver{spec, outside_.secret, generated_}.resolve(addon.values); });
      plan.steps.push_back({Action::apply_addon, addon.name, "it is compared once the API answers"});
    }
    return plan;
  }
  render(spec, addons);
  owners_ = built_in_;
  claims_.clear();
  for (const AddonSpec& addon : addons) claim(addon.name, plan);
  add_removals(options);
  add_steps(plan);
  has_planned_ = true;
  return plan;
}

void Manager::perform(const Step& step, const ports::Pacing& pacing) {
  const Goal& goal = goals_.at(step.target);
  Secrecy secrecy;
  if (goal.release) secrecy.add(goal.release->hidden);
  const ports::Pacing discreet{pacing.wait_for,
                               [&](const std::string& activity) { pacing.say(secrecy.scrub(activity)); }};
  Applier applier(*connection_.client, discreet, snapshot_.kinds);
  if (!goal.release) {
    applier.retry([&] {
      const auto release =
          Records(applier.client).release(step.target, snapshot_.heads.at(step.target).revisions.back());
      if (release) secrecy.add(release->hidden);
    });
  }
  secrecy.guard([&] {
    if (goal.release) {
      if (!tenant_.empty()) applier.retry([&] { Records(applier.client).move_in(tenant_); });
      applier.retry([&] { generated_.keep(applier.client, secrets_.at(step.target)); });
    }
    install_or_remove(applier, step.target, goal, claims_);
  });
}

void Manager::put_dns(const Cluster& cluster, const Strings& manifests, const ports::Pacing& pacing) {
  Release release;
  for (const std::string& manifest : manifests) release.objects.push_back(parse_json(manifest));
  const Goal goal{.settings = {.space = "kube-system"},
                  .revision = {.digest = release.digest(), .source = "spec.dns"},
                  .release = std::make_shared<const Release>(std::move(release)),
                  .awaits_readiness = false};
  const Connection connection = connect_(cluster);
  const Kinds none;
  Applier applier(*connection.client, pacing, none);
  install_or_remove(applier, kDnsAddon, goal, {});
}

std::vector<Json> Manager::objects(Spec spec, const Cluster& cluster, const std::string& name, bool with_secrets) {
  if (const std::string silence = look(spec, cluster); !silence.empty())
    outside_.report.warning("it is rendered as for a new cluster: " + silence);
  Strings warnings;
  std::vector<AddonSpec> addons = expand_addons(spec, warnings);
  // Only those that it waits for, whose definitions its chart may ask about.
  Strings needed = {name};
  Strings known;
  for (auto addon = addons.rbegin(); addon != addons.rend(); ++addon) {
    known.push_back(addon->name);
    if (is_one_of(addon->name, needed)) needed.insert(needed.end(), addon->after.begin(), addon->after.end());
  }
  if (!is_one_of(name, known)) refuse_name(name, known, "the spec");
  std::erase_if(addons, [&](const AddonSpec& addon) { return !is_one_of(addon.name, needed); });
  render(spec, addons);

  const Goal& goal = goals_.at(name);
  Secrecy secrecy;
  secrecy.add(goal.release->hidden);
  std::vector<Json> objects = goal.release->objects;
  objects.insert(objects.end(), goal.release->hooks.begin(), goal.release->hooks.end());
  for (Json& object : objects) {
    const Address address = snapshot_.kinds.locate(ref_of(object), goal.settings.space);
    if (!address.ref.space.empty()) object["metadata"]["namespace"] = address.ref.space;
    if (!with_secrets) object = secrecy.scrub_object(std::move(object));
  }
  return objects;
}

}  // namespace slipway::addons
