// init, validate, render and schema: none of them touches a store or a cluster.
#include <fmt/core.h>

#include "app/files/spec_files.h"
#include "base/json.h"
#include "base/yaml.h"
#include "core/spec/dump.h"
#include "core/spec/schema.h"
#include "core/spec/starter.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"

namespace slipway::cli {
namespace {

int init(const Arguments& arguments) {
  const std::string text = spec::starter(arguments.text("provider", "local"));
  print(arguments.wants_json() ? pretty(parse_yaml(text).at(0)) : text);
  return 0;
}

int validate(const Arguments& arguments) {
  const Spec spec = app::load_spec(arguments.all("file"));
  const size_t nodes = wanted_nodes(spec).size();
  const std::string where = spec.is_existing() ? ", built elsewhere" : " on " + count_of(nodes, "node");
  print_result(arguments, {{"valid", true}, {"name", spec.name}, {"nodes", nodes}},
               fmt::format("Valid: cluster {}, Kubernetes {}{}.\n", spec.name, spec.kubernetes.version.str(), where));
  return 0;
}

int render(const Arguments& arguments) {
  print_document(arguments, spec::to_json(app::load_spec(arguments.all("file"))));
  return 0;
}

int schema(const Arguments& arguments) {
  const Json value = spec::json_schema();
  print_result(arguments, value, pretty(value));
  return 0;
}

}  // namespace

std::vector<Command> spec_commands() {
  return {{"init", "Print a starter spec", {{"--provider", "Where the cluster runs (default: local)"}}, init},
          {"validate", "Check a spec, offline", {file_option()}, validate},
          {"render", "Print a spec with its overlays and defaults resolved", {file_option()}, render},
          {"schema", "Print the JSON Schema of a spec", {}, schema}};
}

}  // namespace slipway::cli
