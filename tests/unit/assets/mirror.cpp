#include "assets/mirror.h"

#include "adapters/assets/catalog.h"
#include "base/encoding.h"

namespace slipway::assets {
namespace {

std::string release_of(const std::string& folder, const Strings& programs, const std::string& version) {
  StringMap files = {{folder + "README.md", "text"}};
  for (const std::string& name : programs) files[folder + name] = fake_program(name, version);
  return compressed("gzip", tar_of(files));
}

std::string version_of(const std::string& asset) { return catalog().minors.at({1, 34, 0}).at(asset).str(); }

std::string github(const std::string& project, const std::string& version) {
  return fmt::format("/github.com/{}/releases/download/v{}/", project, version);
}

}  // namespace

MirrorTest::MirrorTest() {
  spec_.assets.source = server_.url();
  const std::string arch = architecture();
  for (const char* name :
       {"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kube-proxy", "kubectl"}) {
    publish_kubernetes(name, "1.34.3", fake_program(name, "v1.34.3"));
  }
  publish_etcd(version_of("etcd"), {"etcd", "etcdctl", "etcdutl"});

  std::string version = version_of("containerd");
  std::string name = fmt::format("containerd-static-{}-linux-{}.tar.gz", version, arch);
  publish(github("containerd/containerd", version), name, name + ".sha256sum",
          release_of("bin/", {"containerd", "containerd-shim-runc-v2", "containerd-stress", "ctr"}, version));

  version = version_of("runc");
  publish(github("opencontainers/runc", version), "runc." + arch, "runc.sha256sum", fake_program("runc", version));

  version = version_of("cni-plugins");
  name = fmt::format("cni-plugins-linux-{}-v{}.tgz", arch, version);
  publish(github("containernetworking/plugins", version), name, name + ".sha256",
          release_of("./", {"bridge", "dhcp", "host-local", "loopback", "portmap"}, version));

  version = version_of("coredns");
  name = fmt::format("coredns_{}_linux_{}.tgz", version, arch);
  publish(github("coredns/coredns", version), name, name + ".sha256", release_of("", {"coredns"}, version));
}

std::string MirrorTest::kubernetes_path(const std::string& name, const std::string& version) {
  return fmt::format("/dl.k8s.io/release/v{}/bin/linux/{}/{}", version, architecture(), name);
}

void MirrorTest::publish_kubernetes(const std::string& name, const std::string& version, const std::string& content) {
  server_.serve(kubernetes_path(name, version), content);
  server_.serve(kubernetes_path(name, version) + ".sha256", sha256_hex(content));
}

void MirrorTest::publish_etcd(const std::string& version, const Strings& programs) {
  const std::string name = fmt::format("etcd-v{}-linux-{}", version, architecture());
  publish(github("etcd-io/etcd", version), name + ".tar.gz", "SHA256SUMS", release_of(name + "/", programs, version));
}

void MirrorTest::publish(const std::string& folder, const std::string& name, const std::string& checksums,
                         const std::string& content) {
  server_.serve(folder + name, content);
  server_.serve(folder + checksums,
                fmt::format("-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n{0}  {1}.asc\n{2}  {1}\n",
                            sha256_hex("another file"), name, sha256_hex(content)));
}

}  // namespace slipway::assets
