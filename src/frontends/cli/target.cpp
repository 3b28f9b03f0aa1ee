#include "frontends/cli/target.h"

#include "base/error.h"
#include "core/spec/names.h"

namespace slipway::cli {

store::Location store_root(const Arguments& arguments) { return store::locate(arguments.text("state")); }

Target::Target(const Arguments& arguments)
    : Target(arguments, app::choose_cluster(store_root(arguments), arguments.text("cluster"))) {
  static const Strings need_no_nodes = words("addon destroy history kubectl rollback secret state status");
  if (workspace.cluster().existing && !is_one_of(split(arguments.command, ' ').front(), need_no_nodes)) {
    throw Error(ErrorKind::invalid, "`slipway {}` is not for cluster {}, which was built elsewhere", arguments.command,
                workspace.name);
  }
}

Target::Target(const Arguments& arguments, const std::string& name)
    : workspace(store_root(arguments), spec::canonical_name("cluster name", name), progress) {
  if (arguments.has("cluster") && spec::canonical_name("cluster name", arguments.text("cluster")) != workspace.name) {
    throw Error(ErrorKind::invalid, "-c names cluster {}, but the command is for {}", arguments.text("cluster"),
                workspace.name);
  }
}

}  // namespace slipway::cli
