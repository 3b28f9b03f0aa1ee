// Files that are written in the spec itself.
#include "core/spec/dump.h"
#include "specs.h"

namespace slipway::spec {
namespace {

TEST(TextInPlace, stands_for_a_file_and_is_stored_with_the_spec) {
  const Spec spec = load_texts({with(R"(security: {audit: {policyFile: "kind: Policy\nrules: []\n"}})") +
                                R"(  addons: [{name: a, manifests: ["kind: Pod\n"]}])"});
  const Spec stored = thaw(freeze(spec));
  EXPECT_EQ(stored.security.audit.policy_file.value_or(NamedFile{}).content, "kind: Policy\nrules: []\n");
  EXPECT_EQ(stored.addons.at(0).manifests.at(0).path.value_or(NamedFile{}).content, "kind: Pod\n");
}

TEST(TextInPlace, is_checked_as_a_file_is) {
  expect_finding(with(R"(security: {audit: {policyFile: "kind: Pod\n"}})"), {"the text is not of kind Policy"});
  expect_finding(with(R"(trustedCAs: ["one\ntwo"])"), {"the text holds no PEM certificate"});
  expect_finding(with(R"(addons: [{name: a, chart: {path: "one\ntwo"}}])"), {"is not a plain path"});
}

}  // namespace
}  // namespace slipway::spec
