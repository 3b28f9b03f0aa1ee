#include "app/workspace/hook.h"

#include "adapters/os/process.h"
#include "app/access/kubeconfig.h"
#include "base/error.h"

namespace slipway::app {

void run_hook(Workspace& workspace, const Hook& hook, StringMap environment) {
  if (!os::exists(hook.directory))
    throw Error(ErrorKind::failed, "its folder {} does not exist on this host", hook.directory);
  const LentAccess access(workspace, "slipway:hook:" + hook.name, hook.timeout + 10min);
  const os::TempDir kit;
  os::update_link(kit.path() / "kubectl",
                  workspace.assets.program(workspace.spec(), workspace.cluster().assets.value(), "kubectl"));
  environment["KUBECONFIG"] = access.kubeconfig();
  environment["KUBECACHEDIR"] = kit.path() / "cache";
  environment["PATH"] = kit.path().native() + ":" + os::environment("PATH");

  // In a session of its own, so that Ctrl-C lets it finish.
  os::Command command{
      .argv = hook.run, .env = std::move(environment), .directory = hook.directory, .own_session = true};
  std::string& program = command.argv.front();
  if (program == "kubectl") program = kit.path() / program;
  if (contains(program, "/")) program = os::Path(hook.directory) / program;
  const os::Output output = os::run_until(command, hook.timeout);
  workspace.progress.relay(hook.name, output.out + output.err);
  if (output.code == 0 && !output.timed_out) return;
  const std::string last = last_line(output.err.empty() ? output.out : output.err);
  if (output.timed_out) {
    throw Error(ErrorKind::failed, "it did not finish in time ({}), and was killed with all that it started{}",
                format_duration(hook.timeout), last.empty() ? "" : ": " + last)
        .next("mend the hook or raise its timeout, and run the same command again");
  }
  throw Error(ErrorKind::failed, "it exited with status {}{}", output.code, last.empty() ? "" : ": " + last);
}

}  // namespace slipway::app
