// Runs one command, and turns what it throws into a message and an exit status.
#include <openssl/crypto.h>

#include <csignal>

#include "app/on_host/on_machine.h"
#include "base/error.h"
#include "frontends/cli/command.h"
#include "frontends/cli/output.h"

using namespace slipway;

int main(int argc, char** argv) {
  // A closed socket is an error to report, not a reason to die.
  std::signal(SIGPIPE, SIG_IGN);
  // The host's openssl.cnf may name modules, which a static binary cannot load.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  try {
    if (const auto status = app::run_as_cni_plugin(argv[0])) return *status;
    return cli::dispatch({argv + 1, argv + argc});
  } catch (const Error& error) {
    cli::print_error(error.what(), error.next_step());
    return cli::exit_status(error);
  } catch (const std::exception& error) {
    cli::print_error(error.what(), "");
    return 1;
  }
}
