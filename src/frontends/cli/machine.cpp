// agent, and the hidden commands that Slipway runs for itself. Those are no part of its interface.
#include "app/files/spec_files.h"
#include "app/on_host/on_machine.h"
#include "frontends/cli/approval.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"
#include "frontends/cli/target.h"

namespace slipway::cli {
namespace {

template <void (*Work)(const Arguments&)>
int succeeding(const Arguments& arguments) {
  Work(arguments);
  return 0;
}

void agent(const Arguments&) { app::run_agent(); }
void key(const Arguments&) { print(app::node_public_key()); }
void enrol(const Arguments&) { app::enrol_node(os::read_file("/dev/stdin")); }
void inspect(const Arguments&) { app::inspect_host(); }
void reach(const Arguments&) { app::reach_peers(); }
void install(const Arguments&) { app::install_host(); }
void reset(const Arguments& arguments) { app::reset_host(arguments.text("ID"), arguments.has("backups")); }
void halt(const Arguments&) { app::halt_host(); }
void dial(const Arguments& arguments) { app::dial(arguments.text("TARGET")); }
void launch_switch(const Arguments& arguments) { app::launch_switch(arguments.text("FOLDER")); }
void boot(const Arguments& arguments) { app::launch_machine(arguments.text("FOLDER"), arguments.text("NAME")); }
void unpack(const Arguments&) { app::unpack_images(os::read_file("/dev/stdin")); }

void bare(const Arguments& arguments) {
  const Spec spec = app::load_spec(arguments.all("file"));
  Target target(arguments, spec.name);
  change(arguments, target, engine::intent::BareMachines{}, {spec}, CommandLine::Shows::warnings);
}

}  // namespace

std::vector<Command> machine_commands() {
  const Option folder = {"FOLDER", "The cluster's folder", Takes::file, true};
  return {{"agent", "Run the node agent; machines start it themselves", {}, succeeding<agent>},
          {"machine"},
          {"machine key", "", {}, succeeding<key>},
          {"machine enrol", "", {}, succeeding<enrol>},
          {"machine inspect", "", {}, succeeding<inspect>},
          {"machine reach", "", {}, succeeding<reach>},
          {"machine install", "", {}, succeeding<install>},
          {"machine reset",
           "",
           {{"ID", "The cluster's id", Takes::text, true}, {"--backups", "Delete a controller's too", Takes::nothing}},
           succeeding<reset>},
          {"machine halt", "", {}, succeeding<halt>},
          {"machine dial", "", {{"TARGET", "ADDRESS:PORT", Takes::text, true}}, succeeding<dial>},
          {"machine switch", "", {folder}, succeeding<launch_switch>},
          {"machine boot", "", {folder, {"NAME", "The machine", Takes::text, true}}, succeeding<boot>},
          {"machine unpack", "", {}, succeeding<unpack>},
          {"machine bare", "", {file_option()}, succeeding<bare>}};
}

}  // namespace slipway::cli
