#include "frontends/cli/plan_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/json.h"
#include "core/plan/summary.h"
#include "frontends/cli/output.h"

namespace slipway::cli {
namespace {

// Targets that would make the column wider than this go on further lines.
constexpr size_t kTargetsWidth = 34;

// Steps that follow one another, and differ only in their targets.
struct Row {
  const Step* step;
  Strings targets;  // a line of them each
};

const std::string& effect_of(const Step& step) { return step.effect.empty() ? step.reason : step.effect; }

bool are_alike(const Step& one, const Step& other) {
  return effect_of(one) == effect_of(other) &&
         std::tie(one.action, one.disruptive, one.details) == std::tie(other.action, other.disruptive, other.details);
}

std::vector<Row> rows_of(const Plan& plan) {
  std::vector<Row> rows;
  for (const Step& step : plan.steps) {
    if (rows.empty() || !are_alike(*rows.back().step, step)) {
      rows.push_back({&step, {step.target}});
      continue;
    }
    Strings& targets = rows.back().targets;
    targets.back() += ",";
    if (targets.back().size() + step.target.size() < kTargetsWidth) {
      targets.back() += " " + step.target;
    } else {
      targets.push_back(step.target);
    }
  }
  return rows;
}

std::string lines_text(const std::string& prefix, const Strings& lines) {
  std::string text;
  for (const std::string& line : lines) text += prefix + printable(line) + "\n";
  return text;
}

std::string steps_text(const Plan& plan) {
  const std::vector<Row> rows = rows_of(plan);
  std::vector<Strings> cells;
  for (const Row& row : rows) {
    const Step& step = *row.step;
    cells.push_back({"", std::string(action_name(step.action)), row.targets.front(),
                     effect_of(step) + (step.disruptive ? " (disrupts pods)" : "")});
    for (size_t i = 1; i < row.targets.size(); ++i) cells.push_back({"", "", row.targets[i]});
  }
  const Strings lines = split(table(cells), '\n');
  std::string text;
  size_t next = 0;
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.targets.size(); ++i) text += lines[next++] + "\n";
    text += lines_text("      ", row.step->details);
  }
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
  Strings warnings = plan.blockers;
  warnings.insert(warnings.end(), plan.warnings.begin(), plan.warnings.end());
  Json result = {
      {"summary", plan::summary(plan)}, {"blockers", plan.blockers}, {"steps", steps}, {"warnings", warnings}};
  if (!plan.steps.empty() && !plan.edits.empty()) result["edits"] = plan.edits;
  return result;
}

std::string plan_text(const std::string& cluster, const Plan& plan) {
  std::string text = lines_text("error: ", plan.blockers);
  if (plan.steps.empty()) {
    const bool matches = plan.left_alone.empty() && plan.blockers.empty();
    text += fmt::format("Cluster {} {}: no steps.\n", cluster,
                        matches ? "matches its spec" : "has nothing that can be done now");
  } else {
    text += fmt::format("{} for cluster {}: {}.\n", count_of(plan.steps.size(), "step"), cluster,
                        printable(plan::summary(plan)));
    if (!plan.edits.empty()) text += "Edits:\n" + lines_text("  ", plan.edits) + "Steps:\n";
    text += steps_text(plan);
    // An add-on's objects are listed under its step.
    Strings deleted;
    for (const Deletion& deletion : plan.deletions()) {
      if (deletion.kind != Deletion::Kind::object) deleted.push_back(deletion.str());
    }
    if (!deleted.empty()) text += "Deletes: " + printable(join(deleted, ", ")) + ".\n";
  }
  return text + lines_text("warning: ", plan.warnings);
}

}  // namespace slipway::cli
