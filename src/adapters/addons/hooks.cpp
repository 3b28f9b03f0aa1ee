#include "adapters/addons/hooks.h"

#include "adapters/addons/readiness.h"
#include "base/error.h"

namespace slipway::addons {
namespace {

const std::string kHookNote = "helm.sh/hook";
const std::string kRunNote = "slipway/hook-run";

bool lists(const Json& object, const std::string& note, const std::string& word) {
  return std::ranges::any_of(split(note_of(object, note), ','),
                             [&](const std::string& item) { return lower(trim(item)) == word; });
}

bool has_policy(const Json& hook, const std::string& policy) {
  const std::string note = "helm.sh/hook-delete-policy";
  return note_of(hook, note).empty() ? policy == "before-hook-creation" : lists(hook, note, policy);
}

// Helm would delete any but a definition. A volume or a namespace is worth as much.
void clear_away(const Applier& applier, const Address& address, const std::string& addon) {
  Json live;
  applier.retry([&] { live = applier.client.find(address.path()); });
  if (label_of(live, kOwnerLabel) == addon && !is_precious(address.ref, live) && note_of(live, kAdoptedNote).empty())
    applier.remove(address, dig_text(live, "/metadata/uid"));
}

void run_hook(const Applier& applier, const Head& head, const Json& hook, const Address& address,
              const std::string& run) {
  Json live;
  applier.retry([&] { live = applier.client.find(address.path()); });
  // A chart makes its passwords so, and the data that was there before needs the old ones.
  const bool is_inherited = !live.is_null() && !note_of(live, kRunNote).ends_with(head.nonce) &&
                            (head.settings.retain || label_of(live, kOwnerLabel) != head.name);
  if (head.settled == 0 && address.ref.is("", "Secret") && is_inherited)
    return applier.pacing.say("leaving " + address.ref.str() + " as it was found");
  // One that an interrupted command began is left to finish.
  if (note_of(live, kRunNote) != run || has_failed(live) || !dig(live, "/metadata/deletionTimestamp").is_null()) {
    const bool is_foreign = !live.is_null() && label_of(live, kOwnerLabel) != head.name;
    if (is_foreign && address.ref.runs_once())
      throw Error(ErrorKind::failed, "{} exists, and is not this add-on's", address.ref.str()).next("delete it");
    if (address.ref.runs_once() || has_policy(hook, "before-hook-creation")) clear_away(applier, address, head.name);
    Json object = as_applied(hook, {.address = address, .adopted = is_foreign || !note_of(live, kAdoptedNote).empty()},
                             head.name);
    object["metadata"]["annotations"][kRunNote] = run;
    applier.apply(address, object);
  }
  if (address.ref.runs_once() || address.ref.is_definition()) applier.await({address}, true);
}

}  // namespace

bool is_hook(const Json& object) { return !note_of(object, kHookNote).empty(); }

std::vector<Json> hooks_for(const Release& release, const std::string& event) {
  std::vector<Json> hooks;
  for (const Json& hook : release.hooks) {
    if (lists(hook, kHookNote, event)) hooks.push_back(hook);
  }
  // Helm has put them in the order of their kinds, which breaks ties.
  std::ranges::stable_sort(hooks, {}, [](const Json& hook) {
    return std::pair(parse_integer(trim(note_of(hook, "helm.sh/hook-weight"))).value_or(0), ref_of(hook).name);
  });
  return hooks;
}

void run_hooks(Applier& applier, Head& head, const Release& release, const std::string& event,
               const std::function<void()>& save) {
  const std::vector<Json> hooks = hooks_for(release, event);
  if (hooks.empty() || is_one_of(event, head.hooks_done)) return;
  std::vector<Address> addresses;
  for (const Json& hook : hooks) {
    const Address& address = addresses.emplace_back(applier.locate(hook, head.settings.space));
    const std::string key = event + " " + address.ref.key();
    if (is_one_of(key, head.hooks_done)) continue;
    applier.pacing.say(fmt::format("running the {} hook {}", event, address.ref.str()));
    try {
      run_hook(applier, head, hook, address, fmt::format("{} {} {}", event, head.revisions.back().number, head.nonce));
    } catch (Error& error) {
      if (error.kind() == ErrorKind::failed && has_policy(hook, "hook-failed")) clear_away(applier, address, head.name);
      error.add_context(fmt::format("its {} hook", event));
      throw;
    }
    head.hooks_done.push_back(key);
    save();
  }
  // Not before, since a later hook may run under an earlier one's account.
  for (size_t i = hooks.size(); i-- > 0;) {
    if (has_policy(hooks[i], "hook-succeeded")) clear_away(applier, addresses[i], head.name);
  }
  head.hooks_done.push_back(event);
  save();
}

}  // namespace slipway::addons
