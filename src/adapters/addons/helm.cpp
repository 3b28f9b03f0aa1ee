#include "adapters/addons/helm.h"

#include "adapters/addons/trees.h"
#include "adapters/assets/tar.h"
#include "adapters/http/outbound.h"
#include "adapters/os/process.h"
#include "base/encoding.h"
#include "base/json.h"

namespace slipway::addons {
namespace {

constexpr int64_t kLargestUnpacked = int64_t{100} << 20;  // Helm's own limit
constexpr int kDeepestSubchart = 8;
const std::string kSettings = "/proc/self/fd/3";

// `settings` is at kSettings, so that a password is in no argument and on no disk.
os::Output run_helm(const Helm& helm, Strings arguments, const os::Path& home, std::string_view settings,
                    std::string_view input = {}, const os::Path& kubeconfig = {}) {
  const os::Fd file = os::memory_file(settings);
  os::Command command{.argv = std::move(arguments),
                      .env = http::outbound_environment(helm.outbound, home),
                      .fds = {-1, -1, -1, file.get()}};
  command.argv.insert(command.argv.begin(), helm.program);
  for (const char* name : {"HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME", "HELM_PLUGINS",
                           "HELM_REPOSITORY_CACHE", "KUBECACHEDIR"})
    command.env[name] = home / "helm";
  for (const char* name :
       {"HELM_DEBUG", "HELM_KUBEAPISERVER", "HELM_KUBECONTEXT", "HELM_KUBETOKEN", "HELM_KUBEASUSER", "HELM_KUBECAFILE"})
    command.env[name] = "";
  command.env["KUBECONFIG"] = kubeconfig.empty() ? home / "no-kubeconfig" : kubeconfig;
  os::Output output = os::run(command, 10min, input);
  if (output.code == 0) return output;
  Strings said;
  for (const std::string& line :
       split(output.out.size() < 4096 && !contains(output.out, "---") ? output.out + output.err : output.err, '\n')) {
    const bool is_noise = line.starts_with("Use --debug") || line.starts_with("Hang tight") || trim(line).empty();
    if (!is_noise) said.push_back(join(words(line.starts_with("Error: ") ? line.substr(7) : line), " "));
  }
  throw Error(ErrorKind::invalid, "Helm says: {}",
              said.empty() ? fmt::format("exit status {}", output.code) : join(said, " "));
}

std::string login(const std::string& name, const assets::Secrets& secrets) {
  std::string pair(trim(secrets(name).reveal()));
  if (contains(pair, ":")) return pair;
  throw Error(ErrorKind::invalid, "the secret {} does not hold USER:PASSWORD", name)
      .next(fmt::format("store both with `slipway secret set {}`", name));
}

// Returns the digest of its manifest.
std::string pull_from_registry(const Helm& helm, const ChartSource& chart, const std::vector<Registry>& registries,
                               const assets::Secrets& secrets, const os::Path& folder) {
  const std::string host = split(chart.repository.substr(6), '/').front();
  Strings arguments = {"pull", chart.repository + "/" + chart.name, "--version=" + chart.version,
                       "--destination=" + (folder / "pulled").native(), "--registry-config=" + kSettings};
  Json settings = {{"auths", Json::object()}};
  if (const auto registry = std::ranges::find(registries, host, &Registry::host); registry != registries.end()) {
    if (registry->plain_http) arguments.emplace_back("--plain-http");
    if (registry->ca_file) {
      os::write_file(folder / "ca.crt", registry->ca_file->content, 0644, os::Durable::no);
      arguments.push_back("--ca-file=" + (folder / "ca.crt").native());
    }
    if (!registry->secret.empty()) settings["auths"][host]["auth"] = to_base64(login(registry->secret, secrets));
  }
  const os::Output output = run_helm(helm, arguments, folder, compact(settings));
  for (const std::string& line : split(output.out + output.err, '\n')) {
    if (line.starts_with("Digest: sha256:")) return line.substr(line.rfind(':') + 1);
  }
  return "unknown";
}

void pull_from_index(const Helm& helm, const ChartSource& chart, const assets::Secrets& secrets,
                     const os::Path& folder) {
  Json repository = {{"name", "source"}, {"url", chart.repository}};
  if (!chart.secret.empty()) {
    const std::string pair = login(chart.secret, secrets);
    repository["username"] = pair.substr(0, pair.find(':'));
    repository["password"] = pair.substr(pair.find(':') + 1);
  }
  const std::string settings = compact({{"repositories", Json::array({repository})}});
  const std::string option = "--repository-config=" + kSettings;
  run_helm(helm, {"repo", "update", "--fail-on-repo-update-fail", option}, folder, settings);
  run_helm(helm,
           {"pull", "source/" + chart.name, "--version=" + chart.version,
            "--destination=" + (folder / "pulled").native(), option},
           folder, settings);
}

// "v1", "apps/v1" or "apps/v1/Deployment".
bool is_api(const std::string& text) {
  const Strings parts = split(text, '/');
  const auto is_version = [](const std::string& part) {
    return part.size() > 1 && part[0] == 'v' && std::isdigit(part[1]) != 0;
  };
  return parts.size() <= 3 && text.find_first_of(" \n{%") == std::string::npos &&
         std::ranges::any_of(parts, is_version);
}

void read_archive(const os::Path& archive, int depth, Questions& questions);

void read_member(const std::string& path, const std::string& text, int depth, Questions& questions) {
  if (path.ends_with(".tgz") && contains(path, "charts/") && depth < kDeepestSubchart) {
    const os::Fd file = os::memory_file(text);
    return read_archive(fmt::format("/proc/self/fd/{}", file.get()), depth + 1, questions);
  }
  if (!contains(path, "templates/")) return;
  questions.looks_up = questions.looks_up || contains(text, "lookup ");
  // Charts also ask through helpers of their own, with such names as common.capabilities.
  if (!contains(text, "apabilities")) return;
  for (const std::string& piece : split(text, '"')) {
    if (is_api(piece)) questions.apis.insert(piece);
  }
}

void read_archive(const os::Path& archive, int depth, Questions& questions) {
  assets::TarReader reader(archive);
  int64_t size = 0;
  while (const auto member = reader.next()) {
    size += member->size;
    if (size > kLargestUnpacked)
      throw Error(ErrorKind::invalid, "it unpacks to more than {} MiB", kLargestUnpacked >> 20);
    std::string text;
    reader.read([&](std::string_view bytes) { text += bytes; });
    read_member(member->path, text, depth, questions);
  }
}

}  // namespace

os::Path pull_chart(const Helm& helm, const ChartSource& chart, const std::vector<Registry>& registries,
                    const assets::Secrets& secrets, const os::Path& folder) {
  os::make_directories(folder / "pulled");
  const bool is_oci = chart.repository.starts_with("oci://");
  std::string digest;
  if (is_oci) {
    digest = pull_from_registry(helm, chart, registries, secrets, folder);
  } else {
    pull_from_index(helm, chart, secrets, folder);
  }
  const Strings pulled = os::list_directory(folder / "pulled");
  if (pulled.size() != 1)
    throw Error(ErrorKind::failed, "Helm fetched {} for one chart", count_of(pulled.size(), "file"));
  os::Path archive = folder / "pulled" / pulled.front();
  if (!is_oci) digest = os::sha256_of_file(archive);
  if (chart.digest.empty() || digest == chart.digest) return archive;
  throw Error(ErrorKind::invalid, "{} {} has the digest {}, but the spec says {}", chart.name, chart.version, digest,
              chart.digest)
      .next("if the chart is the one you mean, correct its digest in spec.addons");
}

std::string template_chart(const os::Path& helm, const os::Path& chart, const Templating& with) {
  const os::TempDir home;
  Strings arguments = {"template",       with.release,   chart,        "--namespace=" + with.space,
                       "--include-crds", "--skip-tests", "--values=-", "--kube-version=v" + with.kubernetes.str()};
  for (const std::string& api : with.apis) arguments.push_back("--api-versions=" + api);
  if (with.is_upgrade) arguments.emplace_back("--is-upgrade");
  if (!with.kubeconfig.empty()) arguments.emplace_back("--dry-run=server");
  return run_helm({helm}, arguments, home.path(), "", with.values, with.kubeconfig).out;
}

Questions questions_of(const os::Path& chart) {
  Questions questions;
  if (!is_directory(chart)) {
    read_archive(chart, 0, questions);
    return questions;
  }
  for (const os::Path& file : files_under(chart))
    read_member(file.lexically_relative(chart), os::read_file(file), 0, questions);
  return questions;
}

}  // namespace slipway::addons
