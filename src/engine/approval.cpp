#include "engine/approval.h"

#include <algorithm>
#include <stdexcept>

#include "base/error.h"

namespace slipway::engine {
namespace {

bool covers(const Deletions& allowed, const Deletion& deletion) {
  return std::ranges::any_of(allowed, [&](const Deletion& one) {
    return one.kind == deletion.kind && one.name == deletion.name &&
           (one.id == deletion.id || one.id.empty() || deletion.id.empty());
  });
}

// An add-on's objects go with the change to it. A volume is in a plan only if the request has named it.
bool is_asked_about(const Deletion& deletion) {
  return deletion.kind != Deletion::Kind::object && deletion.kind != Deletion::Kind::volume;
}

bool has_consent(const Consent& consent, const Deletion& deletion) {
  if (deletion.kind == Deletion::Kind::writes) return consent.discard_writes;
  const bool is_routine = deletion.kind == Deletion::Kind::node || deletion.kind == Deletion::Kind::addon;
  return is_one_of(deletion.key(), consent.named) || (is_routine && consent.allow_delete);
}

std::string in_words(const Deletions& deletions) {
  Strings names;
  for (const Deletion& deletion : deletions) names.push_back(deletion.str());
  return join(names, ", ");
}

}  // namespace

void Approval::check(const Plan& plan) const {
  if (!is_given) throw std::logic_error("a plan was executed before it was approved");
  for (const Deletion& deletion : plan.deletions()) {
    if (covers(deletions, deletion)) continue;
    throw Error(ErrorKind::conflict, "the plan that was approved did not show that {} would be deleted", deletion.str())
        .next("run the command again to see and approve the new plan");
  }
}

bool needs_consent(const Step& step) { return std::ranges::any_of(step.deletions, is_asked_about); }

void seek_approval(Approver& approver, const Plan& plan, const std::string& question, const Deletions& named) {
  const Consent consent = approver.consent();
  Deletions open = plan.deletions();
  std::erase_if(open, [&](const Deletion& deletion) { return !is_asked_about(deletion) || covers(named, deletion); });
  if (!consent.unattended) {
    if (!open.empty()) return approver.confirm(fmt::format("Apply these steps, and delete {}?", in_words(open)));
    if (!question.empty() && !plan.steps.empty()) approver.confirm(question);
    return;
  }
  std::erase_if(open, [&](const Deletion& deletion) { return has_consent(consent, deletion); });
  if (!open.empty())
    throw Error(ErrorKind::invalid, "this would delete {}", in_words(open)).next(approver.how_to_allow(open));
}

}  // namespace slipway::engine
