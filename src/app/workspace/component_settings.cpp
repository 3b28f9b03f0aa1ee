// CachedAssets::check_settings() of app/workspace/adapters.h.
#include <algorithm>

#include "adapters/assets/resolve.h"
#include "adapters/os/process.h"
#include "adapters/supervisor/logs.h"
#include "app/workspace/adapters.h"
#include "base/error.h"
#include "base/json.h"
#include "core/spec/config_fields.h"

namespace slipway::app {
namespace {

// One flag or feature gate of the spec, as the program that can judge it would be given it.
struct Setting {
  std::string path;  // in the spec
  std::string program;
  std::string name;
  Strings argv;
  bool is_gate = false;
  bool operator==(const Setting&) const = default;
};

std::vector<Setting> settings_in(const Spec& spec) {
  using namespace component;
  std::vector<Setting> all;
  // A kubelet and kube-proxy check their gates only once they run. The controller manager has every gate of theirs.
  const auto add_gate = [&](const std::string& section, const std::string& name, bool on) {
    all.push_back({fmt::format("spec.{}.featureGates.{}", section, name),
                   kControllerManager,
                   name,
                   {fmt::format("--feature-gates={}={}", name, on)},
                   true});
  };
  const auto add = [&](const std::string& section, const std::string& program, const Tuning& tuning) {
    for (const auto& [name, values] : tuning.extra_args) {
      Setting& flag = all.emplace_back(Setting{fmt::format("spec.{}.extraArgs.{}", section, name), program, name});
      for (const std::string& value : values) flag.argv.push_back(fmt::format("--{}={}", name, value));
    }
    const Json config = parse_json(tuning.config.json);
    for (const auto& [name, on] : dig(config, "/featureGates").items()) {
      if (on.is_boolean()) add_gate(section + ".config", name, on == true);
    }
  };
  for (const auto& [name, on] : spec.kubernetes.feature_gates) add_gate("kubernetes", name, on);
  add("etcd", kEtcd, {spec.etcd.extra_args});
  add("apiServer", kApiserver, spec.api_server);
  add("controllerManager", kControllerManager, spec.controller_manager);
  add("scheduler", kScheduler, spec.scheduler);
  add("kubeProxy", kKubeProxy, spec.kube_proxy);
  add("kubelet", kKubelet, spec.kubelet);
  for (const NodeGroup& group : spec.node_groups)
    add("nodeGroups[" + group.name + "].kubelet", kKubelet, group.kubelet);
  return all;
}

// Each program parses every flag before it prints its version and exits. Returns its complaint, if it has one.
std::string complaint_about(const os::Path& program, const std::vector<Setting>& settings) {
  Strings argv = {program};
  for (const Setting& setting : settings) argv.insert(argv.end(), setting.argv.begin(), setting.argv.end());
  argv.emplace_back("--version");
  const os::Output output = os::run({argv}, 1min);
  if (output.code == 0) return "";
  // Of a klog line, the error is all that matters.
  std::string line = supervisor::last_error_line(output.err);
  if (const size_t at = line.find(" err=\""); at != std::string::npos && line.ends_with('"'))
    return line.substr(at + 6, line.size() - at - 7);
  return line.starts_with("Error: ") ? line.substr(7) : line.empty() ? "it fails" : line;
}

// The flags, or the feature gates, that its help lists.
Strings names_in_help(const os::Path& program, bool gates) {
  const os::Output help = os::run({{program, "--help"}}, 1min);
  Strings names;
  for (const std::string& word : words(help.out + help.err)) {
    if (gates && word.ends_with("=true|false")) names.push_back(split(split(word, '=').front(), ':').back());
    if (!gates && word.starts_with("--")) names.push_back(word.substr(2, word.find_first_of("=.,)", 2) - 2));
  }
  return names;
}

Strings refusals_of(const Program& program, const os::Path& file, const std::vector<Setting>& settings) {
  // One that cannot run on this machine is left to the nodes, which try its flags before anything restarts.
  try {
    if (complaint_about(file, settings).empty() || !complaint_about(file, {}).empty()) return {};
  } catch (const Error&) {
    return {};
  }
  // Each is tried with those that have passed, since a feature gate may depend on another.
  std::vector<Setting> passed;
  std::vector<Setting> refused = settings;
  const auto complaint_with = [&](const Setting& setting) {
    std::vector<Setting> trial = passed;
    trial.push_back(setting);
    return complaint_about(file, trial);
  };
  Strings complaints;
  for (size_t before = settings.size() + 1; refused.size() < before;) {
    before = refused.size();
    complaints.clear();
    for (const Setting& setting : std::exchange(refused, {})) {
      const std::string complaint = complaint_with(setting);
      (complaint.empty() ? passed : refused).push_back(setting);
      if (!complaint.empty()) complaints.push_back(complaint);
    }
  }
  Strings refusals;
  for (size_t i = 0; i < refused.size(); ++i) {
    const Setting& setting = refused[i];
    const Strings known = names_in_help(file, setting.is_gate);
    refusals.push_back(fmt::format("{}: {} {} refuses it: {}{}", setting.path,
                                   setting.is_gate ? "Kubernetes" : program.name, program.version.str(), complaints[i],
                                   is_one_of(setting.name, known) ? "" : spec::suggestion(setting.name, known)));
  }
  return refusals;
}

}  // namespace

Plan CachedAssets::check_settings(const Spec& spec, const Cluster& cluster, const std::optional<Spec>& running) {
  const std::scoped_lock lock(mutex_);
  // Not cache(), which makes ready to download.
  std::optional<assets::Cache> own;
  const assets::Cache& blobs = cache_ ? *cache_ : own.emplace(assets::default_cache_directory());
  const auto program_named = [&](const std::string& name) -> std::optional<Program> {
    const auto programs = cluster.assets ? cluster.assets->programs : assets::cached_programs(spec, blobs);
    const auto found = std::ranges::find(programs, name, &Program::name);
    if (found == programs.end() || blobs.check(found->sha256) != assets::Cache::State::good) return std::nullopt;
    return *found;
  };
  const auto read_program = [&](const std::string& name) -> std::optional<std::string> {
    const auto program = program_named(name);
    if (!program) return std::nullopt;
    std::string bytes;
    os::read_chunks(blobs.verified(program->sha256), [&](std::string_view chunk) { bytes += chunk; });
    return bytes;
  };
  const auto unknown_fields = [&](const Spec& of) {
    std::vector<spec::UnknownConfigField> all = spec::unknown_config_fields(of, read_program);
    std::ranges::move(spec::unknown_containerd_fields(of, read_program), std::back_inserter(all));
    return all;
  };

  Plan found;
  const auto unknown = unknown_fields(spec);
  // A field that the cluster already runs with does no new harm, and must not hold up an urgent change.
  const auto tolerated = running && !unknown.empty() ? unknown_fields(*running) : decltype(unknown){};
  for (const spec::UnknownConfigField& field : unknown) {
    const bool is_old = std::ranges::count(tolerated, field.path, &spec::UnknownConfigField::path) > 0;
    (is_old ? found.warnings : found.blockers).push_back(field.message);
  }

  const auto by_program = [](const Spec& of) {
    std::map<std::string, std::vector<Setting>> grouped;
    for (const Setting& setting : settings_in(of)) grouped[setting.program].push_back(setting);
    return grouped;
  };
  auto proven = by_program(running.value_or(Spec{}));
  for (const auto& [name, settings] : by_program(spec)) {
    if (running && proven[name] == settings &&
        cluster.last_good()->assets.program(name) == cluster.assets->program(name))
      continue;
    if (const auto program = program_named(name))
      std::ranges::move(refusals_of(*program, blobs.verified(program->sha256), settings),
                        std::back_inserter(found.blockers));
  }
  return found;
}

}  // namespace slipway::app
