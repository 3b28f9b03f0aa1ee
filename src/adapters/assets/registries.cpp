#include "adapters/assets/registries.h"

#include <algorithm>

#include "adapters/assets/index.h"
#include "adapters/assets/oci_archive.h"
#include "adapters/assets/tools.h"
#include "adapters/http/outbound.h"
#include "base/encoding.h"
#include "base/json.h"

namespace slipway::assets {
namespace {

const Strings kCopy = {"copy", "--all", "--preserve-digests", "--remove-signatures", "--quiet", "--retry-times=2"};

// skopeo takes a tag or a digest, never both.
std::string address_of(const ImageName& name) { return "docker://" + full_image_name(name.str()); }

Error explain(const os::Output& output, const std::string& host) {
  std::string said = complaint(output);
  if (const size_t start = said.find("msg=\""); start != std::string::npos) {
    said = said.substr(start + 5, said.size() - start - 6);
    std::erase(said, '\\');
  }
  const auto mentions = [&](const Strings& phrases) {
    return std::ranges::any_of(phrases, [&](const std::string& phrase) { return contains(lower(said), phrase); });
  };
  const auto error = [&](ErrorKind kind, std::string_view what, std::string next) {
    return Error(kind, "{} {}: {}", host, what, said).next(std::move(next));
  };
  if (mentions({"x509:"}))
    return error(ErrorKind::denied, "is not trusted", "give it a caFile in spec.registries, or add to spec.trustedCAs");
  if (mentions({"http response to https"}))
    return error(ErrorKind::denied, "has no TLS", "if that is meant, set its plainHTTP in spec.registries");
  if (mentions({"proxy authentication"}))
    return error(ErrorKind::denied, "is behind a proxy that refuses", "check spec.httpProxy.credentials");
  if (mentions({"unauthorized", "authentication required", "denied", "invalid username"})) {
    return error(ErrorKind::denied, "refuses access",
                 "store USER:PASSWORD with `slipway secret set`, and name it in its credentials in spec.registries");
  }
  if (mentions({"pinging container registry"}))
    return error(ErrorKind::unavailable, "cannot be reached", "check the network and the registry, then try again");
  if (mentions({"manifest unknown", "name unknown", "not found"}))
    return error(ErrorKind::invalid, "lacks it", "check the name, or fill the registry with `slipway asset copy`");
  return error(ErrorKind::failed, "failed", "check the registry and any proxy in front of it, then try again");
}

std::string logins(const Registry& registry, const Secret& secret) {
  const std::string_view pair = trim(secret.reveal());
  if (!contains(pair, ":")) {
    throw Error(ErrorKind::invalid, "the secret {} does not hold USER:PASSWORD", registry.secret)
        .next(fmt::format("store both with `slipway secret set {}`", registry.secret));
  }
  return compact({{"auths", {{registry.host, {{"auth", to_base64(pair)}}}}}});
}

}  // namespace

std::string Registries::run(const Strings& command, const std::string& side, const std::string& host,
                            const Strings& operands, Duration limit) const {
  if (!os::find_program("skopeo")) {
    throw Error(ErrorKind::unavailable, "reaching the registry {} needs skopeo, which is not on PATH", host)
        .next("install the package skopeo");
  }
  const os::TempDir folder;
  os::Command skopeo{.argv = {"skopeo"}, .env = http::outbound_environment(cache_.outbound(), folder.path())};
  skopeo.argv.insert(skopeo.argv.end(), command.begin(), command.end());
  const auto option = [&](const std::string& text) { skopeo.argv.push_back("--" + side + text); };
  os::Fd authfile;
  if (const auto registry = std::ranges::find(known_, host, &Registry::host); registry != known_.end()) {
    // This is how skopeo is let fall back on plain HTTP.
    if (registry->plain_http) option("tls-verify=false");
    if (registry->ca_file) {
      os::write_file(folder.path() / "ca.crt", registry->ca_file->content, 0644, os::Durable::no);
      option("cert-dir=" + folder.path().native());
    }
    if (!registry->secret.empty() && secrets_) {
      // In memory, so that the password is in no argument and on no disk.
      authfile = os::memory_file(logins(*registry, secrets_(registry->secret)));
      skopeo.fds = {-1, -1, -1, authfile.get()};
      option("authfile=/proc/self/fd/3");
    }
  }
  skopeo.argv.insert(skopeo.argv.end(), operands.begin(), operands.end());
  os::Output output = os::run(skopeo, limit);
  if (output.code != 0) throw explain(output, host);
  return std::move(output.out);
}

std::string Registries::look_up(const ImageName& name) const {
  return with_context("the image " + name.str(), [&] {
    return "sha256:" + sha256_hex(run({"inspect", "--raw"}, "", name.registry, {address_of(name)}, 5min));
  });
}

void Registries::check(const ImageName& name) const {
  std::string served;
  try {
    served = look_up(name);
  } catch (const Error& error) {
    if (name.tag.empty() || error.kind() == ErrorKind::unavailable || error.kind() == ErrorKind::denied) throw;
    // A registry that rewrote the manifest has it under the tag alone.
    served = look_up({name.registry, name.path, name.tag});
    if (served == name.digest) throw;
  }
  if (served == name.digest) return;
  throw Error(ErrorKind::conflict, "{} gives the manifest {} for {}{}, but {} is wanted", name.registry, served,
              name.path, name.tag.empty() ? "" : ":" + name.tag, name.digest)
      .next("fill it with `slipway asset copy`; if they still differ, the registry or a proxy alters manifests");
}

std::string Registries::pull(const ImageName& name, const Report& report) const {
  const std::string identity = "pulled " + full_image_name(name.str());
  if (const auto known = recall(cache_, identity)) {
    const std::string& sha256 = known->programs.front().sha256;
    if (cache_.check(sha256) == Cache::State::good) return sha256;
  }
  report.progress("pulling " + name.repository());
  check(name);
  const os::TempDir scratch = cache_.scratch();
  std::string sha256 = with_context("the image " + name.str(), [&] {
    run(kCopy, "src-", name.registry, {address_of(name), "dir:" + scratch.path().native()}, 1h);
    return pack_image(scratch.path(), name, cache_);
  });
  remember(cache_, identity, {{{name.repository(), {}, sha256}}});
  return sha256;
}

void Registries::push(const std::string& sha256, const ImageName& name) const {
  const os::TempDir scratch = cache_.scratch();
  with_context("the image " + name.repository(), [&] {
    unpack_image(cache_.verified(sha256), scratch.path());
    run(kCopy, "dest-", name.registry,
        {"dir:" + scratch.path().native(), address_of({name.registry, name.path, name.tag})}, 1h);
  });
  check(name);
}

}  // namespace slipway::assets
