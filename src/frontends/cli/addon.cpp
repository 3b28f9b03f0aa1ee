// addon list, catalog and render; pause and resume.
#include "app/files/spec_files.h"
#include "app/workspace/addons.h"
#include "base/yaml.h"
#include "frontends/cli/approval.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"

namespace slipway::cli {
namespace {

int list(const Arguments& arguments) {
  Target target(arguments);
  const addons::Overview overview = app::addon_overview(target.workspace);
  Json list = Json::array();
  std::vector<Strings> rows = {{"NAME", "STATE", "REVISION", "NAMESPACE", "OBJECTS", "KEPT", "SOURCE"}};
  for (const auto& [name, addon] : overview.addons) {
    list.push_back({{"name", name},
                    {"state", addon.state},
                    {"revision", addon.revision},
                    {"namespace", addon.space},
                    {"objects", addon.objects},
                    {"kept", addon.kept},
                    {"source", addon.source}});
    rows.push_back({name, addon.state, std::to_string(addon.revision), addon.space, std::to_string(addon.objects),
                    std::to_string(addon.kept), addon.source});
  }
  print_result(arguments, list,
               list.empty() ? fmt::format("Cluster {} has no add-ons.\n", target.workspace.name) : table(rows));
  for (const std::string& warning : app::addon_warnings(overview)) print_note("warning: " + printable(warning) + "\n");
  return 0;
}

int catalog(const Arguments& arguments) {
  Json list = Json::array();
  std::vector<Strings> rows = {{"NAME", "VERSION", "PROOF", "SUMMARY"}};
  for (const addons::CatalogEntry& entry : addons::catalog()) {
    list.push_back({{"name", entry.name},
                    {"summary", entry.summary},
                    {"repository", entry.chart.repository},
                    {"chart", entry.chart.name},
                    {"version", entry.version},
                    {"kubernetes", entry.kubernetes},
                    {"proof", entry.proof},
                    {"retired", !entry.successor.empty()},
                    {"successor", entry.successor}});
    rows.push_back({entry.name, entry.version, entry.proof,
                    entry.summary + (entry.successor.empty() ? "" : " (retired; use " + entry.successor + ")")});
  }
  print_result(arguments, list, table(rows));
  return 0;
}

int render(const Arguments& arguments) {
  const Spec spec = arguments.has("file") ? app::load_spec(arguments.all("file")) : Target(arguments).workspace.spec();
  Target target(arguments, spec.name);
  target.workspace.use_spec(spec);
  const std::vector<Json> objects =
      app::render_addon(target.workspace, spec, lower(trim(arguments.text("NAME"))), arguments.has("show-secrets"));
  target.progress.finish();
  std::string text;
  for (const Json& object : objects) text += "---\n" + to_yaml(object);
  print(arguments.wants_json() ? pretty({{"apiVersion", "v1"}, {"kind", "List"}, {"items", objects}}) : text);
  return 0;
}

int pause(const Arguments& arguments) {
  Target target(arguments);
  app::pause_repairs(target.workspace, request_from(arguments, {}).message);
  print_result(arguments, {{"name", target.workspace.name}, {"paused", true}},
               fmt::format("Edits to the nodes and add-ons of cluster {} now stay, and no node is healed or scaled, "
                           "until `slipway resume`.\n",
                           target.workspace.name));
  return 0;
}

int resume(const Arguments& arguments) {
  Target target(arguments);
  app::resume_repairs(target.workspace);
  print_result(
      arguments, {{"name", target.workspace.name}, {"paused", false}},
      fmt::format("The nodes and add-ons of cluster {} are kept as they were applied.\n", target.workspace.name));
  return 0;
}

}  // namespace

std::vector<Command> addon_commands() {
  return {{"addon", "Look at add-ons; the spec is what changes them"},
          {"addon list", "List the cluster's add-ons", {}, list},
          {"addon catalog", "List the entries that `catalog` can name, and how far each is proven", {}, catalog},
          {"addon render",
           "Print one add-on's objects",
           {{"NAME", "The add-on", Takes::text, true},
            {"-f,--file", "A spec, in place of the cluster's own; may be repeated", Takes::file, false, true},
            {"--show-secrets", "Do not hide secret values", Takes::nothing}},
           render},
          {"pause",
           "Hold off healing, scaling and the repair of nodes and add-ons, for an emergency",
           {{"-m,--message", "Why, for `status`"}},
           pause},
          {"resume", "Let them go on", {}, resume}};
}

}  // namespace slipway::cli
