#include "base/json.h"
#include "base/toml.h"
#include "core/spec/fields.h"
#include "core/spec/findings.h"
#include "core/spec/load.h"
#include "core/spec/names.h"
#include "core/spec/owned_flags.h"
#include "core/spec/schema.h"
#include "core/spec/tree_builder.h"
#include "core/spec/values.h"

namespace slipway::spec {
namespace {

constexpr std::string_view kIntroduction = R"(# The cluster spec

<!-- Generated from src/core/spec/fields.cpp and reference.cpp. Run unit_spec with UPDATE_GOLDEN=1 to rewrite it. -->

One file describes a cluster. `slipway init` prints one to start from, `validate -f FILE` reports every finding with its
line, `render -f FILE` prints the spec with overlays and defaults resolved, and `schema` prints a JSON Schema for editors.

```yaml
apiVersion: slipway/v1
kind: Cluster
metadata: {name: demo}
spec:
  kubernetes: {version: ${version}}
  nodeGroups:
    - {name: control, role: controller, count: 3}
    - {name: workers, role: worker, count: 2}
```

The oldest Kubernetes release that a spec may name is ${oldest}.

## Files

A file is one YAML or JSON document, in UTF-8 or UTF-16, with any line ends and with or without a byte-order mark.
Anchors, aliases and `<<` work, and top-level keys that start with `x-` are ignored, so they can hold anchors. Unknown
and repeated keys, custom tags and indentation by tabs are refused. A path is relative to the file that names it.
In place of the path of manifests, an audit policy or PEM certificates, their text may stand, as a block (`|`).

Scalars keep their text: `1.30`, `0644` and `no` reach a label or a flag as typed. A boolean is `true` or `false`, in any
case. A field that is empty or `null` takes its default, and a label with nothing after its colon has the empty value.
A duration is whole numbers with `ms`, `s`, `m`, `h` or `d`, such as `1h30m`.

In a free-form `config`, quoted scalars are strings. Plain `true`, `false` and decimal numbers are booleans and numbers;
`0644` and `0x1f` stay text; `yes`, `no`, `on` and `off` are refused unless quoted.

## Overlays

`-f` repeats, and each file overlays those before it. An overlay may leave out `apiVersion`, `kind` and `metadata`.

| In the overlay | Effect |
|---|---|
| A map | Merges, key by key. |
| `nodeGroups`, `hosts`, `hooks`, `addons`, `assets.overrides` | Merge by `name`. New items go last. `count: 0` empties a group. |
| `files`, `registries` | Merge by `path`, and by `host`. |
| `discovery.services` | Merges by `namespace`, `name` and `port`. |
| Any other list, or a scalar | Replaces. |
| `null` | Removes the field, label or flag. |
| Nothing after the colon | Refused if an earlier file gives a value, so that commenting fields out removes nothing. |

## Limits

| What | At most |
|---|---|
| The size of a file, or of one that it names | ${size} MiB |
| Nesting | ${depth} levels |
| Entries in one list or map | ${entries} |
| Dots in `containerd.config`, each of which may nest a key | ${dots} |
| A file with its aliases expanded | ${values} values and ${text} MiB of text |
| Findings shown at once | ${findings} |

## Names

Names are trimmed and lower-cased, so `Demo` is `demo` everywhere. They hold letters, digits and inner hyphens. A
cluster's has at most ${cluster} characters, and a node's at most ${node}. DNS names are lower-cased too, and lose a
final dot. Labels and taints follow Kubernetes' syntax.

## Checks across fields

These apply after defaults are filled in.

- The pod, Service and node ranges do not overlap, and each has room for what it must hold.
- No two hosts share a name or an address, and no node's or virtual address lies in the pod or Service ranges.
- A node prefix is 0 to 16 bits longer than the pod range of its family.
- Everything that listens on a node has a TCP port of its own. ${agent}, 10248 and 10249 are taken.
- DNS upstreams are of a family that pods have, and are not loopback, unspecified or the cluster's own DNS address.
- The version of etcd or containerd is set in its section or in an override, not both.
)";

std::string code(std::string_view text) { return fmt::format("`{}`", text); }

std::string type_of(const Binding& binding) {
  if (binding.shape == Shape::list || binding.shape == Shape::map) {
    const Binding item = sample_item(binding);
    if (item.shape == Shape::object) return "list";
    if (item.shape == Shape::free_form) return "list of free-form maps";
    return binding.takes_one ? "text or list" : fmt::format("{} of {}", binding.type, type_of(item));
  }
  Strings choices;
  for (const std::string& choice : binding.choices) choices.push_back(code(choice));
  return choices.empty() ? binding.type : alternatives(choices);
}

std::string default_cell(const Field& field) {
  if (field.presence == Presence::required) return "required";
  const Json value = default_of(field);
  if (value.empty()) return "";
  const std::string text = value.is_string() ? value.get<std::string>() : compact(value);
  return text.empty() ? "" : code(text);
}

void write_row(const Field& field, const std::string& path, std::string& page) {
  // The default comes first: sampling a list's items for their type spoils it.
  const std::string fallback = default_cell(field);
  page += fmt::format("| {} | {} | {} | {} |\n", code(path), type_of(field.value), fallback, field.doc);
}

bool is_of_every_cloud(const Field& field, const Binding& providers) {
  return std::ranges::all_of(cloud_names(), [&](const std::string& cloud) {
    return providers.field(cloud)->value.field(field.name) != nullptr;
  });
}

void write_rows(const Binding& binding, const std::string& path, std::string& page) {
  if (binding.shape == Shape::list) write_rows(sample_item(binding), path + "[]", page);
  for (const Field& field : binding.fields) {
    write_row(field, child_path(path, field.name), page);
    if (!is_one_of(field.name, cloud_names())) {
      write_rows(field.value, child_path(path, field.name), page);
      continue;
    }
    for (const Field& own : field.value.fields) {
      if (!is_of_every_cloud(own, binding)) write_row(own, child_path(field.name, own.name), page);
    }
    if (field.name != cloud_names().back()) continue;
    Binding shared = field.value;
    std::erase_if(shared.fields, [&](const Field& other) { return !is_of_every_cloud(other, binding); });
    write_rows(shared, "CLOUD", page);
  }
}

void write_heading(std::string_view title, std::string_view doc, std::string& page) {
  page += fmt::format("\n## {}\n\n{}\n\n| Field | Type | Default | Meaning |\n|---|---|---|---|\n", title, doc);
}

void write_owned_flags(std::string& page) {
  page +=
      "\n## Flags that Slipway owns\n\n`extraArgs` may not set these.\n\n| Section | Flag | Instead |\n|---|---|---|\n";
  for (const OwnedFlag& flag : owned_flags()) {
    page += fmt::format("| `{}` | `{}` | {} |\n", flag.section, flag.name,
                        flag.instead.empty() ? fmt::format("Nothing: {}.", flag.reason) : code(flag.instead));
  }
}

}  // namespace

std::string reference_markdown() {
  std::string page = expand(kIntroduction, {{"version", kDefaultKubernetes.str()},
                                            {"oldest", kOldestKubernetes.str()},
                                            {"size", std::to_string(kMaxFileSize >> 20)},
                                            {"depth", std::to_string(kMaxDepth)},
                                            {"entries", std::to_string(kMaxEntries)},
                                            {"values", std::to_string(kMaxValues)},
                                            {"text", std::to_string(kMaxTextSize >> 20)},
                                            {"dots", std::to_string(kMaxTomlDots)},
                                            {"findings", std::to_string(kMaxFindings)},
                                            {"cluster", std::to_string(kMaxClusterName)},
                                            {"node", std::to_string(kMaxDnsLabel)},
                                            {"agent", std::to_string(kAgentPort)}});
  Spec scratch;
  const Binding file = declare(scratch);
  write_heading("The top level", "The sections below lie under `spec`.", page);
  for (const Field& field : file.fields) {
    write_row(field, field.name, page);
    if (field.name != "spec") write_rows(field.value, field.name, page);
  }
  for (const Field& field : file.field("spec")->value.fields) {
    const bool is_section = !(field.value.shape == Shape::list ? sample_item(field.value) : field.value).fields.empty();
    if (field.value.shape == Shape::list) field.value.clear();
    if (!is_section) write_row(field, "spec." + field.name, page);
  }
  for (const Field& section : file.field("spec")->value.fields) {
    const Binding item = section.value.shape == Shape::list ? sample_item(section.value) : section.value;
    if (item.fields.empty()) continue;
    const char* lead = section.value.shape == Shape::list ? "A list. " : "";
    write_heading("spec." + section.name, fmt::format("{}{}", lead, section.doc), page);
    write_rows(item, "", page);
  }
  write_owned_flags(page);
  return page;
}

}  // namespace slipway::spec
