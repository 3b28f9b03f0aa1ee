#include "core/spec/config_fields.h"

#include "specs.h"

namespace slipway::spec {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Strings complaints(const std::string& text, const std::optional<std::string>& program = std::nullopt) {
  const Spec spec = load_text(text);
  const ReadProgram read = [&](const std::string&) { return program; };
  Strings messages;
  for (const auto& fields : {unknown_config_fields(spec, read), unknown_containerd_fields(spec, read)}) {
    for (const UnknownConfigField& field : fields) messages.push_back(field.message);
  }
  return messages;
}

TEST(ConfigFields, a_field_that_the_program_lacks_gets_a_suggestion_at_any_depth) {
  EXPECT_THAT(
      complaints(kMinimal + "  kubelet: {config: {maxPod: 200}}\n"),
      ElementsAre("spec.kubelet.config.maxPod: kubelet 1.34 has no field \"maxPod\"; did you mean \"maxPods\"?"));
  EXPECT_THAT(complaints(kMinimal + "  scheduler: {config: {profiles: [{schedulername: a}]}}\n"),
              ElementsAre(HasSubstr("did you mean \"schedulerName\"?")));
  EXPECT_THAT(complaints(kMinimal + "  kubeProxy: {config: {maxPerCore: 1}}\n"),
              ElementsAre(HasSubstr("it belongs at conntrack.maxPerCore")));
  EXPECT_THAT(complaints(kMinimal + "    - {name: big, kubelet: {config: {logging: {verbose: 2}}}}\n"),
              ElementsAre(StartsWith("spec.nodeGroups[big].kubelet.config.logging.verbose: ")));
}

TEST(ConfigFields, the_keys_of_a_map_are_the_users_own) {
  EXPECT_THAT(complaints(kMinimal + "  kubelet: {config: {evictionHard: {memory.available: 1Gi}, reservedMemory: "
                                    "[{numaNode: 0, limits: {memory: 1Gi}}]}}\n"
                                    "  scheduler: {config: {profiles: [{pluginConfig: [{name: a, args: {b: c}}]}]}}\n"),
              IsEmpty());
}

TEST(ConfigFields, a_listed_minor_is_judged_by_its_own_fields) {
  const std::string field = "  kubelet: {config: {mergeDefaultEvictionSettings: true}}\n";
  EXPECT_THAT(complaints(kMinimal + field), IsEmpty());
  EXPECT_THAT(complaints(replaced(kMinimal, "1.34.3", "1.32.3") + field),
              ElementsAre(HasSubstr("kubelet 1.32 has no")));
}

TEST(ConfigFields, any_other_minor_is_judged_by_its_program_and_not_at_all_without_it) {
  const std::string text = replaced(kMinimal, "1.34.3", "1.40.0") + "  kubelet: {config: {novelty: 1, maxPod: 2}}\n";
  EXPECT_THAT(complaints(text), IsEmpty());
  EXPECT_THAT(complaints(text, R"(json:"novelty,omitempty" json:"maxPods,omitempty")"),
              ElementsAre(HasSubstr("maxPod:")));
}

TEST(ConfigFields, containerd_is_judged_by_its_program_except_for_a_shims_options) {
  const std::string text =
      kMinimal + "  containerd: {config: \"[a]\\nsnapshoter = 1\\nUntagged = 2\\noptions.Own = 3\"}\n";
  EXPECT_THAT(complaints(text), IsEmpty());
  EXPECT_THAT(complaints(text, R"(toml:"snapshotter" untagged)"),
              ElementsAre(HasSubstr("did you mean \"snapshotter\"?")));
}

}  // namespace
}  // namespace slipway::spec
