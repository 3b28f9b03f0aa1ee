#include "adapters/addons/survey.h"

#include "adapters/addons/applier.h"
#include "adapters/addons/diff.h"
#include "adapters/addons/hooks.h"
#include "base/error.h"
#include "base/parallel.h"

namespace slipway::addons {
namespace {

template <typename Item>
void append(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

Strings hook_lines(const Release& release, const std::string& event) {
  Strings lines;
  for (const Json& hook : hooks_for(release, event))
    lines.push_back(fmt::format("> {} hook {}", event, ref_of(hook).str()));
  return lines;
}

}  // namespace

bool may_be_lifted(const Refusal& refusal, const std::vector<Ref>& written) {
  if (refusal.follows_hook) return true;
  return std::ranges::any_of(written, [&](const Ref& other) {
    const bool defines_it = other.is_definition() && other.name.ends_with("." + refusal.ref.group());
    const bool may_serve_it = refusal.cause == Refusal::Cause::unavailable;
    const bool holds_it = other.is("", "Namespace") && other.name == refusal.ref.space && refusal.ref.is("", "Pod");
    return defines_it || may_serve_it || holds_it || wave_of(other) == Wave::admission;
  });
}

const Stamps& Survey::stamps(const Address& address) {
  const auto [found, is_new] = stamps_.try_emplace(address.collection());
  Stamps& stamps = found->second;
  try {
    const auto take = [&](const Json& item) { stamps[ref_of(item).space + "/" + ref_of(item).name] = stamp_of(item); };
    if (is_new) snapshot_.client->list(owned(address.collection()), take, kube::Part::metadata);
  } catch (const Error& error) {
    // Its definition has been deleted.
    if (error.cause() != Cause::not_found) throw;
  }
  return stamps;
}

Finding Survey::compare_object(const Head& head, const Goal& goal, const Entry& entry, const Secrecy& secrecy) const {
  const Ref& ref = entry.address.ref;
  const auto old = head.inventory.find(ref.key());
  const bool was_applied = old != head.inventory.end() && !old->second.stamp.empty();
  const bool is_served = snapshot_.client != nullptr && !entry.address.resource.empty();
  const Json live = is_served ? snapshot_.client->find(entry.address.path()) : Json();
  const bool is_new = stamp_of(live).empty();
  const bool is_same = was_applied && old->second.digest == entry.digest;
  const bool is_foreign = !was_applied && label_of(live, kOwnerLabel).empty();
  if (!is_new && ref.runs_once() && !is_foreign && note_of(live, kDigestNote) != entry.digest)
    return {.details = {"~ " + ref.str() + ", which runs anew"}, .written = {ref}};

  Finding finding;
  Strings fields;
  try {
    // One that is being deleted is made again once it has gone, so its present fields do not bind it.
    if (is_served && (live.is_null() || !is_new)) {
      const Json wanted =
          yielding(as_applied(goal.release->objects[entry.index], entry, head.name), live, goal.settings.yield_to);
      const Json result = snapshot_.client->apply_at(entry.address.path(), wanted, kManager, true);
      if (!is_new) fields = differences(live, result, secrecy);
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled || error.kind() == ErrorKind::outcome_unknown) throw;
    const std::string message = secrecy.scrub(error.what());
    // A new object may need its namespace, or its service account, first. Only a fault of its own counts.
    const bool counts =
        is_new ? is_malformed(error) || error.cause() == Cause::invalid_object : error.kind() != ErrorKind::conflict;
    const bool is_silence = error.kind() == ErrorKind::unavailable && !is_malformed(error);
    if (counts) finding.refusals = {{ref, is_silence ? Refusal::Cause::unavailable : Refusal::Cause::invalid, message}};
    if (counts || !is_new) fields = {"a dry run fails: " + message};
  }
  if (!is_new && fields.empty() && label_of(live, kOwnerLabel) == head.name) return {};
  if (finding.refusals.empty()) finding.written = {ref};
  if (is_new) {
    finding.details = {fmt::format("+ {}{}", ref.str(), was_applied ? ", which has been deleted" : "")};
  } else {
    const std::string editor = is_same ? last_editor(live) : "";
    finding.details = {"~ " + ref.str() +
                       (is_foreign       ? ", which is there already"
                        : editor.empty() ? ""
                                         : ", edited by " + editor)};
  }
  for (const std::string& field : fields) finding.details.push_back("    " + field);
  return finding;
}

void Survey::compare(const Head& head, const Goal& goal, std::set<std::string>& given, Finding& finding) {
  const std::vector<Json>& objects = goal.release->objects;
  std::vector<Entry> doubtful;
  for (size_t i = 0; i < objects.size(); ++i) {
    Entry entry{snapshot_.kinds.locate(ref_of(objects[i]), goal.settings.space), i, digest_of(objects[i])};
    const auto old = head.inventory.find(*given.insert(entry.address.ref.key()).first);
    const bool is_same = old != head.inventory.end() && old->second.digest == entry.digest && !old->second.kept;
    if (old != head.inventory.end()) entry.adopted = old->second.adopted;
    if (!is_same || is_suspect(old->second, stamps(old->second.address))) doubtful.push_back(std::move(entry));
  }
  if (doubtful.empty()) return;

  // The objects that are there may hold the secrets of any revision since the last that was applied to the end.
  Secrecy secrecy;
  secrecy.add(goal.release->hidden);
  for (const Revision& revision : head.revisions) {
    if (revision.number < head.settled || revision.digest == goal.revision.digest) continue;
    if (const auto release = Records(*snapshot_.client).release(head.name, revision)) secrecy.add(release->hidden);
  }
  std::vector<Finding> each(doubtful.size());
  parallel_for(
      doubtful.size(), [&](size_t i) { each[i] = compare_object(head, goal, doubtful[i], secrecy); }, 8);
  for (const Finding& more : each) {
    append(finding.details, more.details);
    append(finding.written, more.written);
    append(finding.refusals, more.refusals);
  }
}

Strings Survey::dropped(const Head& head, const std::set<std::string>& given, bool purge, Deletions& deletions) {
  if (head.inventory.empty()) return {};
  Judge judge(*snapshot_.client, snapshot_.kinds, claims_);
  Strings lines;
  for (const auto& [key, entry] : head.inventory) {
    if (given.contains(key) || (entry.kept && !purge)) continue;
    const Verdict verdict = judge.judge(head, entry, purge, given.empty());
    if (verdict.fate == Verdict::Fate::remove) {
      lines.push_back("- " + entry.address.ref.str());
      deletions.push_back({Deletion::Kind::object, entry.address.ref.str(), head.name});
    }
    if (!verdict.why.empty()) lines.push_back(fmt::format("= {} stays: {}", entry.address.ref.str(), verdict.why));
  }
  return lines;
}

Finding Survey::of_removal(const Head& head, bool purge) {
  const bool is_gone = head.state == state::kRemoved;
  if (is_gone && !purge && !head.inventory.empty()) return {};
  const bool runs_hooks = runs_delete_hooks(head, claims_, purge);
  const auto release = runs_hooks ? Records(*snapshot_.client).release(head.name, head.revisions.back()) : std::nullopt;
  Finding finding{is_gone ? "what it left is purged" : "it is not in the spec"};
  if (release) append(finding.details, hook_lines(*release, "pre-delete"));
  if (!is_gone) finding.deletions.push_back({Deletion::Kind::addon, head.name});
  append(finding.details, dropped(head, {}, purge, finding.deletions));
  if (release) append(finding.details, hook_lines(*release, "post-delete"));
  return finding;
}

Finding Survey::of(const std::string& name, const Goal& goal) {
  Head head = snapshot_.heads.contains(name) ? snapshot_.heads.at(name) : Head{name};
  if (!goal.release) return of_removal(head, goal.purge);
  const Settings former = std::exchange(head.settings, goal.settings);
  const bool is_new = head.revisions.empty() || head.state == state::kRemoved || head.state == state::kRemoving;
  const bool is_changed = is_new || head.revisions.back().digest != goal.revision.digest;
  const bool runs_hooks = is_changed || head.settled != head.revisions.back().number;
  const std::string event = head.settled == 0 ? "install" : "upgrade";

  Finding finding;
  std::set<std::string> given;
  if (snapshot_.client != nullptr && namespace_is_due(*snapshot_.client, goal.settings)) {
    const std::string& level = goal.settings.pod_security;
    finding.details.push_back("+ Namespace " + goal.settings.space + (level.empty() ? "" : ", at the level " + level));
    finding.written.push_back({"v1", "Namespace", "", goal.settings.space});
  }
  const Strings first_hooks = runs_hooks ? hook_lines(*goal.release, "pre-" + event) : Strings{};
  append(finding.details, first_hooks);
  compare(head, goal, given, finding);
  // Charts use such a hook to delete an object whose immutable fields change.
  if (event == "upgrade" && !first_hooks.empty()) {
    for (Refusal& refusal : finding.refusals) refusal.follows_hook = true;
  }
  if (runs_hooks) append(finding.details, hook_lines(*goal.release, "post-" + event));
  const Strings leaving = dropped(head, given, goal.purge, finding.deletions);
  append(finding.details, leaving);

  if (is_new) {
    finding.reason = "new: " + goal.revision.source;
  } else if (is_changed) {
    finding.reason = "changed: " + goal.revision.source;
  } else if (head.state != state::kApplied) {
    finding.reason = fmt::format("its revision {} {}", head.revisions.back().number,
                                 head.state == state::kFailed ? "failed" : "is unfinished");
  } else if (former != goal.settings) {
    finding.reason = "its settings have changed";
  } else if (head.revisions.back().inputs != goal.revision.inputs ||
             head.revisions.back().asked != goal.revision.asked) {
    finding.reason = "its inputs have changed, and give the same objects";
  } else if (!finding.details.empty()) {
    finding.is_drift = leaving.empty();
    finding.reason = finding.is_drift ? "it has drifted" : "what it left is purged";
  }
  return finding;
}

}  // namespace slipway::addons
