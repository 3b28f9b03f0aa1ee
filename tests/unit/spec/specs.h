// Small specs for the tests, and ways to see what loading them gives.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "base/error.h"
#include "core/spec/load.h"

namespace slipway::spec {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// Seven lines, so what a test appends starts on line 8: in the list of groups or in `spec`, by its indentation.
inline const std::string kMinimal = R"(apiVersion: slipway/v1
kind: Cluster
metadata: {name: demo}
spec:
  kubernetes: {version: 1.34.3}
  nodeGroups:
    - {name: control, role: controller}
)";

inline const std::string kPolicy = "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata}]\n";

// The sources are /a/a.yaml, /b/b.yaml and so on, known to the user as a.yaml and b.yaml.
inline Spec load_texts(const Strings& texts, const StringMap& files = {}) {
  std::vector<Source> sources;
  for (const std::string& text : texts) {
    const std::string letter(1, static_cast<char>('a' + sources.size()));
    sources.push_back({letter + ".yaml", "/" + letter, text});
  }
  return load(sources, [&](const std::string& path) {
    if (!files.contains(path)) throw Error(ErrorKind::failed, "cannot open {}", path);
    return files.at(path);
  });
}

inline Spec load_text(const std::string& text) { return load_texts({text}); }

// The message of the `invalid` Error that `action` throws, or "".
template <typename Action>
std::string refusal(Action action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::invalid);
    return error.what();
  }
  return "";
}

inline Strings findings_of(const Strings& texts, const StringMap& files = {}) {
  const std::string message = refusal([&] { load_texts(texts, files); });
  return message.empty() ? Strings() : split(message, '\n');
}

// Fails the test unless there is exactly one, so every use also shows that nothing cascades.
inline std::string only_finding(const Strings& texts, const StringMap& files = {}) {
  const Strings findings = findings_of(texts, files);
  EXPECT_EQ(findings.size(), 1) << texts.back().substr(0, 500) << "\n" << join(findings, "\n");
  return findings.empty() ? "" : findings.front();
}

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

// kMinimal with one more line under `spec`.
inline std::string with(const std::string& line) { return kMinimal + "  " + line + "\n"; }

// kMinimal with a second group.
inline std::string with_group(const std::string& fields) { return kMinimal + "    - {" + fields + "}\n"; }

inline void expect_finding(const std::string& text, const Strings& parts) {
  const std::string finding = only_finding({text});
  for (const std::string& part : parts) EXPECT_THAT(finding, HasSubstr(part));
}

}  // namespace slipway::spec
