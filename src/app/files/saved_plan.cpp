#include "app/files/saved_plan.h"

#include "adapters/os/user.h"
#include "base/encoding.h"
#include "base/json.h"
#include "core/codec/codec.h"
#include "core/spec/dump.h"

namespace slipway::app {
namespace {

constexpr int kFormat = 1;

std::string basis_of(const Cluster& cluster) {
  if (cluster.id.empty()) return "no cluster";
  return fmt::format("revision {} of cluster {}, with programs {}", cluster.revision, cluster.id,
                     sha256_hex(encode(*cluster.assets)).substr(0, 12));
}

// Sorted, because which member leads changes the order and not what was approved.
Strings lines_of(const Plan& plan) {
  Strings lines;
  for (const Step& step : plan.steps) {
    lines.push_back(fmt::format("{} {}{}{}", action_name(step.action), step.target,
                                step.components.empty() ? "" : " (" + join(step.components, ", ") + ")",
                                step.disruptive ? ", disruptive" : ""));
    for (const std::string& detail : step.details) {
      if (!detail.starts_with(' '))
        lines.push_back(fmt::format("\"{}\" {} {}", split(detail, ',').front(),
                                    step.is_for_addon() ? "in add-on" : "for", step.target));
    }
  }
  std::ranges::sort(lines);
  return lines;
}

}  // namespace

void save_plan(const os::Path& file, const engine::Operation& operation, const Plan& plan) {
  const PlanOptions& options = operation.request.options;
  const Json saved = {{"kind", "SlipwayPlan"},
                      {"format", kFormat},
                      {"basis", basis_of(operation.cluster())},
                      {"steps", lines_of(plan)},
                      {"only", options.only},
                      {"skip", options.skip},
                      {"upgradeAgents", options.upgrade_agents},
                      {"purge", options.purge},
                      {"deleteVolumes", options.delete_volumes},
                      {"spec", parse_json(spec::freeze(operation.spec))}};
  const os::AsInvokingUser user;
  if (os::exists(file) && !std::filesystem::is_regular_file(file))
    throw Error(ErrorKind::invalid, "--out needs a file's name, and {} is something else", file.native());
  if (os::size_of(file) > 0 && !contains(os::read_file(file, 64), "SlipwayPlan")) {
    throw Error(ErrorKind::invalid, "{} is not a saved plan, so it is not overwritten", file.native());
  }
  // A spec may hold a mirror's password.
  os::write_file(std::filesystem::absolute(file), pretty(saved), 0600);
}

SavedPlan read_plan(const os::Path& file) {
  try {
    const Json saved = parse_json(os::read_file(file));
    if (dig_text(saved, "/kind") != "SlipwayPlan") throw Error(ErrorKind::invalid, "it is of another kind");
    if (dig_number(saved, "/format") != kFormat)
      throw Error(ErrorKind::invalid, "it is in format {}, and this Slipway knows {}", dig_number(saved, "/format"),
                  kFormat);
    return {spec::thaw(compact(dig(saved, "/spec"))),
            {.only = dig_text(saved, "/only"),
             .skip = decode<Strings>(compact(dig(saved, "/skip"))),
             .upgrade_agents = dig(saved, "/upgradeAgents") == true,
             .addons = true,
             .purge = decode<Strings>(compact(dig(saved, "/purge"))),
             .delete_volumes = decode<Strings>(compact(saved.value("deleteVolumes", Json::array())))},
            dig_text(saved, "/basis"),
            decode<Strings>(compact(dig(saved, "/steps")))};
  } catch (const Error& error) {
    throw Error(ErrorKind::invalid, "{} is not a plan that can be applied: {}", file.native(), error.what())
        .next("`slipway plan -f SPEC --out FILE` saves one");
  }
}

void refuse_if_stale(const SavedPlan& saved, const engine::Operation& operation, const Plan& fresh) {
  const auto refuse = [](const std::string& why) {
    throw Error(ErrorKind::invalid, "the saved plan is stale: {}", why).next("make a new one");
  };
  if (const std::string basis = basis_of(operation.cluster()); basis != saved.basis)
    refuse(fmt::format("it was made for {}, and there is now {}", saved.basis, basis));
  const Strings steps = lines_of(fresh);
  if (steps == saved.steps) return;
  Strings extra;
  std::ranges::set_difference(steps, saved.steps, std::back_inserter(extra));
  refuse(extra.empty() ? "some of its steps are no longer needed" : "the cluster now also needs " + extra.front());
}

}  // namespace slipway::app
