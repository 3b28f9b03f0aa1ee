#include "frontends/cli/plan_view.h"

#include "base/json.h"
#include "frontends/cli/output.h"

namespace slipway::cli {
namespace {

constexpr size_t kMostAdded = 20;

Strings notes_of(const Plan& plan) {
  Strings notes = plan.blockers;
  notes.insert(notes.end(), plan.warnings.begin(), plan.warnings.end());
  return notes;
}

// Only a long run of an add-on's new objects is cut short.
std::string details_text(const Step& step) {
  std::string text;
  size_t added = 0;
  for (const std::string& line : step.details) {
    if (!step.is_for_addon() || !line.starts_with('+') || ++added <= kMostAdded)
      text += "      " + printable(line) + "\n";
  }
  return text + (added > kMostAdded ? fmt::format("      + and {} more\n", added - kMostAdded) : "");
}

std::string steps_text(const Plan& plan, const std::vector<Strings>& rows) {
  const Strings lines = split(table(rows), '\n');
  std::string text;
  for (size_t i = 0; i < plan.steps.size(); ++i) text += lines[i] + "\n" + details_text(plan.steps[i]);
  return text;
}

}  // namespace

Json plan_json(const Plan& plan) {
  Json steps = Json::array();
  for (const Step& step : plan.steps) {
    steps.push_back({{"action", action_name(step.action)},
                     {"target", step.target},
                     {"reason", step.reason},
                     {"disruptive", step.disruptive}});
    Strings keys;
    for (const Deletion& deletion : step.deletions) keys.push_back(deletion.key());
    steps.back()["deletions"] = keys;
    if (step.is_for_addon() || !step.details.empty()) steps.back()["changes"] = step.details;
  }
  return {{"steps", steps}, {"warnings", notes_of(plan)}};
}

std::string plan_text(const std::string& cluster, const Plan& plan) {
  std::vector<Strings> rows;
  for (const Step& step : plan.steps) {
    rows.push_back({"", std::string(action_name(step.action)), step.target,
                    step.reason + (step.disruptive ? " (disrupts pods)" : "")});
  }
  std::string text =
      rows.empty()
          ? fmt::format("Cluster {} {}: no steps.\n", cluster,
                        plan.left_alone.empty() && plan.blockers.empty() ? "matches its spec"
                                                                         : "has nothing that can be done now")
          : fmt::format("{} for cluster {}:\n{}", count_of(rows.size(), "step"), cluster, steps_text(plan, rows));
  for (const std::string& warning : notes_of(plan)) text += "warning: " + printable(warning) + "\n";
  return text;
}

}  // namespace slipway::cli
