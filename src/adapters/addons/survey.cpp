#include "adapters/addons/survey.h"

#include "adapters/addons/diff.h"
#include "adapters/addons/hooks.h"
#include "base/error.h"
#include "base/parallel.h"

namespace slipway::addons {
namespace {

void append(Strings& lines, const Strings& more) { lines.insert(lines.end(), more.begin(), more.end()); }

Strings hook_lines(const Release& release, const std::string& event) {
  Strings lines;
  for (const Json& hook : hooks_for(release, event))
    lines.push_back(fmt::format("> {} hook {}", event, ref_of(hook).str()));
  return lines;
}

}  // namespace

const Stamps& Survey::stamps(const Address& address) {
  const auto [found, is_new] = stamps_.try_emplace(address.collection());
  Stamps& stamps = found->second;
  try {
    const auto take = [&](const Json& item) { stamps[ref_of(item).space + "/" + ref_of(item).name] = stamp_of(item); };
    if (is_new) snapshot_.client->list(owned(address.collection()), take, kube::Part::metadata);
  } catch (const Error& error) {
    // Its definition has been deleted.
    if (!contains(error.what(), "answered 404")) throw;
  }
  return stamps;
}

Strings Survey::compare_object(const Head& head, const Goal& goal, const Entry& entry, const Secrecy& secrecy) const {
  const Ref& ref = entry.address.ref;
  const auto old = head.inventory.find(ref.key());
  const bool was_applied = old != head.inventory.end() && !old->second.stamp.empty();
  const Json live = snapshot_.client == nullptr || entry.address.resource.empty()
                        ? Json()
                        : snapshot_.client->find(entry.address.path());
  if (stamp_of(live).empty()) return {fmt::format("+ {}{}", ref.str(), was_applied ? ", which has been deleted" : "")};
  const bool is_same = was_applied && old->second.digest == entry.digest;
  const bool is_foreign = !was_applied && label_of(live, kOwnerLabel).empty();
  if (ref.runs_once() && !is_foreign && note_of(live, kDigestNote) != entry.digest)
    return {"~ " + ref.str() + ", which runs anew"};

  Strings fields;
  try {
    const Json wanted =
        yielding(as_applied(goal.release->objects[entry.index], entry, head.name), live, goal.settings.yield_to);
    fields = differences(live, snapshot_.client->apply_at(entry.address.path(), wanted, kManager, true), secrecy);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled || error.kind() == ErrorKind::outcome_unknown) throw;
    fields = {"a dry run fails: " + secrecy.scrub(error.what())};
  }
  if (fields.empty() && label_of(live, kOwnerLabel) == head.name) return {};
  const std::string editor = is_same ? last_editor(live) : "";
  Strings lines = {"~ " + ref.str() +
                   (is_foreign       ? ", which is there already"
                    : editor.empty() ? ""
                                     : ", edited by " + editor)};
  for (const std::string& field : fields) lines.push_back("    " + field);
  return lines;
}

Strings Survey::compare(const Head& head, const Goal& goal, std::set<std::string>& given) {
  const std::vector<Json>& objects = goal.release->objects;
  std::vector<Entry> doubtful;
  for (size_t i = 0; i < objects.size(); ++i) {
    Entry entry{snapshot_.kinds.locate(ref_of(objects[i]), goal.settings.space), i, digest_of(objects[i])};
    const auto old = head.inventory.find(*given.insert(entry.address.ref.key()).first);
    const bool is_same = old != head.inventory.end() && old->second.digest == entry.digest && !old->second.kept;
    if (old != head.inventory.end()) entry.adopted = old->second.adopted;
    if (!is_same || is_suspect(old->second, stamps(old->second.address))) doubtful.push_back(std::move(entry));
  }
  if (doubtful.empty()) return {};

  // The objects that are there may hold the secrets of any revision since the last that was applied to the end.
  Secrecy secrecy;
  secrecy.add(goal.release->hidden);
  for (const Revision& revision : head.revisions) {
    if (revision.number < head.settled || revision.digest == goal.revision.digest) continue;
    if (const auto release = Records(*snapshot_.client).release(head.name, revision)) secrecy.add(release->hidden);
  }
  std::vector<Strings> each(doubtful.size());
  parallel_for(
      doubtful.size(), [&](size_t i) { each[i] = compare_object(head, goal, doubtful[i], secrecy); }, 8);
  Strings lines;
  for (const Strings& more : each) append(lines, more);
  return lines;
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
  }
  if (runs_hooks) append(finding.details, hook_lines(*goal.release, "pre-" + event));
  append(finding.details, compare(head, goal, given));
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
