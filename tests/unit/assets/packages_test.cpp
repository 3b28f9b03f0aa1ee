// The failures that real repositories cannot be made to show. The end-to-end tests use the real clients.
#include "adapters/assets/catalog.h"
#include "adapters/assets/fetch.h"
#include "adapters/os/process.h"
#include "assets/support.h"

namespace slipway::assets {
namespace {

// Each logs its call. A file named for a fault, beside them, turns that fault on.
constexpr const char* kPrelude = R"sh(#!/bin/sh
here=$(dirname "$0"); all="$*"
echo "$(basename "$0") $all" >>"$here/calls"
has() { case "$all" in *"$1"*) true;; *) false;; esac; }
fault() { [ -e "$here/$1" ]; }
program() { mkdir -p "$1"; printf '#!/bin/sh\necho %s %s\n' "$2" "$3" >"$1/$2"; }
for last; do :; done
)sh";

constexpr const char* kMicromamba = R"sh(
if [ "$1" = search ]; then printf '  "version": "%s",\n' 1.33.4 1.34.3; exit; fi
if fault conda-down; then echo "critical libmamba cannot reach https://me:hunter2@channel.test/x" >&2; exit 1; fi
has ==1.34.77 && exit 1
mkdir -p "$5/conda-meta"
for wanted; do
  case $wanted in kubernetes-*) version=${wanted#*==}; touch "$5/conda-meta/${wanted%==*}-$version-0.json";; esac
done
touch "$5/conda-meta/coredns-1.8.4-0.json"
for name in kube-apiserver kube-controller-manager kube-scheduler kubelet kube-proxy kubectl coredns; do
  program "$5/bin" $name "$version"
done
)sh";

constexpr const char* kAptGet = R"sh(
if has indextargets; then fault no-debian || echo "http://mirror.test/debian/ bookworm main"; exit 0; fi
if fault offline || { has SourceList && fault suite-down; }; then echo "E: Failed to fetch" >&2; exit 100; fi
has " download " || exit 0
if fault stale && ! has State::Lists; then echo "E: 404 Not Found" >&2; exit 100; fi
echo "$last" >package.deb
)sh";

constexpr const char* kAptCache = R"sh(
version=1.1.1+ds1-3
[ "$last" = containerd ] && version=1.6.20~ds1-1
[ "$last" = etcd-server ] && version=3.4.23-4
if has SourceList; then version=3.5.16-4; { fault suite-down || fault offline; } && exit; fi
printf '%s:\n  Installed: (none)\n  Candidate: %s\n  Version table:\n     %s 500\n' "$last" $version $version
)sh";

constexpr const char* kDpkgDeb = R"sh(
for name in etcd etcdctl containerd containerd-shim-runc-v2 ctr runc; do program "$3/usr/bin" $name "$(cat "$2")"; done
for name in bridge host-local portmap loopback; do program "$3/usr/lib/cni" $name "$(cat "$2")"; done
)sh";

class Packages : public AssetsTest {
 protected:
  Packages() {
    const StringMap scripts = {
        {"micromamba", kMicromamba}, {"apt-get", kAptGet}, {"apt-cache", kAptCache}, {"dpkg-deb", kDpkgDeb}};
    for (const auto& [name, script] : scripts) os::write_file(bin_ / name, kPrelude + script, 0755, os::Durable::no);
  }
  void fault(const std::string& name) const { os::write_file(bin_ / name, ""); }
  void mend(const std::string& name) const { os::remove_tree(bin_ / name); }
  // Since this was last asked.
  std::string calls() const {
    std::string log = os::read_file_if_present(bin_ / "calls").value_or("");
    os::remove_tree(bin_ / "calls");
    return log;
  }
  std::string etcd_version() { return run_resolve().program("etcd").version.str(); }
  void let_a_day_pass() const {
    const Cache cache(folder_.path() / "cache");
    for (const Wanted& wanted : wanted_by(spec_)) {
      Fetched entry = recall(cache, identity_of(wanted, "packages")).value();
      if (entry.expiry) *entry.expiry -= 24h;
      remember(cache, identity_of(wanted, "packages"), entry);
    }
  }

  os::Path bin_ = folder_.path() / "bin";
  ScopedVariable path_{"PATH", bin_.native() + ":" + os::environment("PATH")};
};

TEST_F(Packages, are_chosen_when_a_conda_client_and_apt_are_on_path) {
  const ScopedVariable bare("PATH", bin_);
  for (const char* program : {"micromamba", "apt-get"}) {
    EXPECT_EQ(choose_source(spec_), "packages");
    os::move_path(bin_ / program, bin_ / "aside");
    EXPECT_EQ(choose_source(spec_), "upstream") << program;
    os::move_path(bin_ / "aside", bin_ / program);
  }
}

TEST_F(Packages, a_warm_resolve_runs_no_client) {
  const AssetSet cold = run_resolve();
  EXPECT_EQ(cold.program("etcd").version.str(), "3.5.16");
  EXPECT_EQ(cold.program("coredns").version.str(), "1.8.4");
  EXPECT_THAT(calls(), HasSubstr("--override-channels -c conda-forge"));
  let_a_day_pass();
  EXPECT_EQ(run_resolve(), cold);
  EXPECT_EQ(calls(), "");
  EXPECT_THAT(warnings_, IsEmpty());
}

TEST_F(Packages, the_etcd_fallback_warns_on_every_run_until_the_fault_has_passed) {
  fault("suite-down");
  const auto warning = ElementsAre(AllOf(HasSubstr("etcd 3.4.23"), HasSubstr("Failed to fetch")));
  EXPECT_EQ(etcd_version(), "3.4.23");
  EXPECT_THAT(warnings_, warning);
  mend("suite-down");
  calls();
  EXPECT_EQ(etcd_version(), "3.4.23");
  EXPECT_THAT(warnings_, warning);
  EXPECT_EQ(calls(), "");

  let_a_day_pass();
  EXPECT_EQ(etcd_version(), "3.5.16");
  EXPECT_THAT(warnings_, IsEmpty());
}

TEST_F(Packages, an_expired_fallback_still_serves_offline) {
  fault("suite-down");
  run_resolve();
  fault("offline");
  let_a_day_pass();
  EXPECT_EQ(etcd_version(), "3.4.23");
  EXPECT_EQ(warnings_.size(), 1);
  calls();
  run_resolve();
  EXPECT_EQ(calls(), "");
}

TEST_F(Packages, a_host_with_no_debian_mirror_keeps_its_fallback) {
  fault("no-debian");
  run_resolve();
  let_a_day_pass();
  calls();
  EXPECT_EQ(etcd_version(), "3.4.23");
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("no Debian mirror")));
  EXPECT_EQ(calls(), "");
}

TEST_F(Packages, a_pinned_etcd_is_taken_from_the_suite_that_has_it_and_never_falls_back) {
  spec_.etcd.version = {3, 4, 23};
  EXPECT_EQ(etcd_version(), "3.4.23");
  EXPECT_THAT(warnings_, IsEmpty());
  spec_.etcd.version = {3, 5, 16};
  fault("suite-down");
  EXPECT_THAT(failure(ErrorKind::unavailable, [&] { run_resolve(); }), HasSubstr("Failed to fetch"));
  mend("suite-down");
  EXPECT_EQ(etcd_version(), "3.5.16");
}

TEST_F(Packages, a_version_that_is_not_on_offer_is_refused_with_those_that_are) {
  const auto refusal = [&] { return failure(ErrorKind::invalid, [&] { run_resolve(); }); };
  for (const Version& absent : {Version{3, 6, 0}, Version{3, 4, 1}}) {
    spec_.etcd.version = absent;
    EXPECT_THAT(refusal(), HasSubstr("which has 3.4.23, 3.5.16"));
  }
  spec_.etcd.version.reset();
  spec_.containerd.version = {2, 1, 0};
  EXPECT_THAT(refusal(), HasSubstr("containerd 2.1.0 is not in the packages source, which has 1.6.20"));
  spec_.containerd.version.reset();
  spec_.kubernetes.version = {1, 34, 77};
  EXPECT_THAT(refusal(), HasSubstr("1.34.77 is not in conda-forge, which has 1.33.4, 1.34.3"));
}

TEST_F(Packages, two_programs_of_one_package_may_have_different_versions) {
  spec_.assets.overrides = {{"kubelet", Version{1, 33, 4}}};
  const AssetSet set = run_resolve();
  EXPECT_THAT(os::read_file(blob(set.program("kubelet").sha256)), HasSubstr("1.33.4"));
  EXPECT_THAT(os::read_file(blob(set.program("kube-proxy").sha256)), HasSubstr("1.34.3"));
}

TEST_F(Packages, stale_system_lists_give_way_to_private_ones) {
  fault("stale");
  run_resolve();
  for (const std::string& call : split(calls(), '\n')) {
    if (!contains(call, " update ")) continue;
    EXPECT_THAT(call, HasSubstr("Dir::State::Lists=" + folder_.path().native()));
  }
}

TEST_F(Packages, a_clients_failure_is_shown_without_its_password) {
  fault("conda-down");
  EXPECT_THAT(failure(ErrorKind::unavailable, [&] { run_resolve(); }),
              AllOf(HasSubstr("cannot reach"), Not(HasSubstr("hunter2"))));
}

}  // namespace
}  // namespace slipway::assets
