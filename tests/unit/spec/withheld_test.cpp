#include "core/spec/withheld.h"

#include "base/json.h"
#include "core/spec/dump.h"
#include "specs.h"

namespace slipway::spec {
namespace {

const std::string kSum(64, 'a');

// With SECRET wherever one can be.
std::string full_text(const std::string& secret) {
  std::string text = kMinimal + R"(    - name: workers
      kubelet: {extraArgs: {manifest-url-header: SECRET}, config: {staticPodURLHeader: {A: [SECRET]}}}
      files: [{path: /etc/a, content: SECRET}, {path: /etc/b, url: "https://me:SECRET@a.test/b?SECRET", sha256: SUM}]
      staticPods:
        - {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: a, args: [SECRET]}]}}
  dns: {extraCorefile: "tsig { secret a SECRET }"}
  etcd: {extraArgs: {auth-token: SECRET}}
  containerd: {config: 'token = "SECRET"'}
  scheduler: {config: {extenders: [{urlPrefix: SECRET}]}}
  security:
    oidc: {issuerURL: "https://a.test", clientID: a, requiredClaims: {a: SECRET}}
  assets: {source: "https://SECRET@a.test/mirror"}
  hooks: [{name: a, at: afterFinish, run: [curl, SECRET]}]
  addons:
    - {name: a, chart: {url: "https://a.test/a.tgz?sig=SECRET", digest: SUM}, values: {a: {b: SECRET}}}
    - {name: b, channel: "https://me:SECRET@a.test/channel"}
)";
  for (const auto& [name, value] : StringMap{{"SECRET", secret}, {"SUM", kSum}}) {
    while (contains(text, name)) text = replaced(text, name, value);
  }
  return text;
}

TEST(Withheld, leaves_no_secret_and_a_spec_that_can_be_stored) {
  const Spec whole = load_text(full_text("hunter2-hunter2"));
  const Spec open = withheld(whole);
  EXPECT_THAT(freeze(open), Not(HasSubstr("hunter2")));
  EXPECT_TRUE(thaw(freeze(open)) == open);
  EXPECT_TRUE(withheld(load_text(full_text("another"))) == open);
  EXPECT_THAT(withheld_lines(whole), testing::Contains("hunter2-hunter2"));
}

TEST(Withheld, changes_nothing_in_a_spec_with_no_such_part) {
  const Spec plain = load_text(kMinimal + "  backup: {to: 's3://a/b?region=c', credentials: {secret: d}}\n");
  EXPECT_TRUE(withheld(plain) == plain);
}

TEST(Withheld, is_filled_in_from_another_spec_and_keeps_its_own_open_fields) {
  const Spec whole = load_text(full_text("hunter2-hunter2"));
  Spec edited = whole;
  edited.node_groups.back().count = 7;
  edited.addons.front().retain = true;
  std::ranges::reverse(edited.addons);
  EXPECT_EQ(freeze(filled_from(withheld(whole), edited)), freeze(whole));
}

TEST(Withheld, is_never_loaded_as_a_spec) {
  const std::string printed = pretty(to_json(withheld(load_text(full_text("hunter2-hunter2")))));
  EXPECT_THAT(refusal([&] { load_text(printed); }), HasSubstr("with the store's key set"));
}

TEST(Nesting, that_never_closes_is_refused_before_it_is_parsed) {
  EXPECT_THAT(only_finding({kMinimal + "  dns: " + std::string(900'000, '[')}), HasSubstr("nesting is deeper"));
}

}  // namespace
}  // namespace slipway::spec
