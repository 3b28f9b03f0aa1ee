#include "app/files/spec_files.h"

#include "adapters/os/files.h"
#include "support/errors.h"

namespace slipway::app {
namespace {

const std::string kBase =
    "{apiVersion: slipway/v1, kind: Cluster, metadata: {name: demo}, spec: {kubernetes: {version: 1.34.3}, "
    "nodeGroups: [{name: control, role: controller}]}}";
const std::string kNamesAFile = "spec: {security: {audit: {policyFile: policy}}}";

class SpecFiles : public testing::Test {
 protected:
  std::string write(const std::string& name, const std::string& text) const {
    const os::Path file = folder_.path() / name;
    os::make_directories(file.parent_path());
    os::write_file(file, text);
    return file;
  }
  static std::string labelled(const std::string& label) {
    return "{apiVersion: audit.k8s.io/v1, kind: Policy} # " + label;
  }
  static std::string policy(const Spec& spec) { return spec.security.audit.policy_file.value().content; }

  os::TempDir folder_;
  std::string base_ = write("base.yaml", kBase);
};

TEST_F(SpecFiles, a_later_file_overlays_an_earlier_one) {
  const std::string first = write("first.yaml", "spec: {dns: {domain: first.test}, deletionProtection: true}");
  const Spec spec = load_spec({base_, first, write("second.yaml", "spec: {dns: {domain: second.test}}")});
  EXPECT_EQ(spec.dns.domain, "second.test");
  EXPECT_TRUE(spec.deletion_protection);
}

TEST_F(SpecFiles, a_named_file_is_found_beside_the_overlay_that_names_it) {
  write("policy", labelled("beside the base"));
  write("site/policy", labelled("beside the overlay"));
  EXPECT_EQ(policy(load_spec({base_, write("site/overlay.yaml", kNamesAFile)})), labelled("beside the overlay"));
}

TEST_F(SpecFiles, kept_content_stands_in_only_for_a_file_that_this_host_lacks) {
  const std::vector<spec::Source> sources = {read_source(base_), read_source(write("overlay.yaml", kNamesAFile))};
  const StringMap kept = {{folder_.path() / "policy", labelled("kept")}};
  EXPECT_THAT([&] { load_sources(sources); }, Fails(ErrorKind::invalid, "No such file"));
  EXPECT_EQ(policy(load_sources(sources, kept)), labelled("kept"));
  write("policy", labelled("edited"));
  EXPECT_EQ(policy(load_sources(sources, kept)), labelled("edited"));
}

TEST_F(SpecFiles, a_name_that_gives_no_spec_is_bad_input) {
  EXPECT_THAT([] { load_spec({""}); }, Fails(ErrorKind::invalid, "empty name"));
  EXPECT_THAT([&] { load_spec({folder_.path() / "absent.yaml"}); }, Fails(ErrorKind::invalid, "absent.yaml"));
  EXPECT_THAT([&] { load_spec({folder_.path()}); }, Fails(ErrorKind::invalid, "Is a directory"));
}

TEST_F(SpecFiles, an_endless_file_is_read_only_far_enough_to_refuse_it) {
  EXPECT_EQ(read_source("/dev/zero").bytes.size(), spec::kMaxFileSize + 1);
  EXPECT_THAT([] { load_spec({"/dev/zero"}); }, Fails(ErrorKind::invalid, "1 MiB"));
}

}  // namespace
}  // namespace slipway::app
