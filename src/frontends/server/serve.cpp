#include "frontends/server/serve.h"

#include <sys/resource.h>

#include <csignal>

#include "adapters/http/server.h"
#include "adapters/os/socket.h"
#include "app/files/spec_files.h"
#include "base/background_tasks.h"
#include "base/error.h"
#include "base/log.h"
#include "frontends/server/call.h"
#include "frontends/server/health_monitor.h"

namespace slipway::server {
namespace {

http::TlsContext read_tls(const Config& config) {
  try {
    const std::string certificate = os::read_file(config.certificate_file, spec::kMaxFileSize);
    if (certificate.empty()) throw Error(ErrorKind::invalid, "{} is empty", config.certificate_file);
    return http::TlsContext::public_server(
        {"", certificate, Secret(os::read_file(config.key_file, spec::kMaxFileSize))});
  } catch (const Error& error) {
    throw Error(ErrorKind::invalid, "tls: {}", error.what());
  }
}

void every(BackgroundTasks& tasks, const std::string& name, Duration period, std::function<void()> work) {
  tasks.start(name, [period, own = std::move(work)](BackgroundTask& task) {
    do {
      own();
      task.succeeded();
    } while (sleep_for(period, task.stop()));
  });
}

}  // namespace

void serve(const Config& config, const store::Location& root, const std::optional<Secret>& admin_token,
           const std::function<void(const std::string& url)>& listening) {
  Endpoint address = listening_address(config);
  Guarded<std::optional<http::TlsContext>> tls;
  if (!config.certificate_file.empty()) tls.set(read_tls(config));
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
  const os::Fd listener = os::listen_tcp(address);
  address.port = os::local_port(listener);
  const os::Fd signals = os::take_signals({SIGTERM, SIGINT});

  const auto documents = store::open_documents(root);
  Fleet fleet(root, *documents);
  fleet.refresh();
  Runner runner(root, *documents, fleet, config.operations);
  Gate gate(config, *documents, admin_token);
  if (!admin_token && config.keystone_url.empty() && documents->versions("tokens").empty())
    log("nobody has a token yet: `slipway access token create --role admin` makes one");

  BackgroundTasks tasks;
  every(tasks, "reading the store", root.bucket() ? 3s : 1s, [&] { fleet.refresh(); });
  every(tasks, "forgetting old operations", 1h, [&] { runner.forget_old_logs(); });
  if (tls.get()) every(tasks, "reading the certificate", 10s, [&] { tls.set(read_tls(config)); });
  tasks.start("running operations", [&](BackgroundTask& task) { runner.run(task.stop()); });
  tasks.start("watching clusters",
              [&](BackgroundTask& task) { monitor_health(root, *documents, fleet, runner, task.stop()); });

  const std::jthread front([&](const std::stop_token& stop) {
    Service service{config, root, *documents, fleet, runner, stop, [&] { return tasks.problems(); }};
    http::serve(
        listener,
        {[&] { return tls.get(); }, [&](const http::Request& request) { return answer(service, gate, request); },
         refusal, config.limits, static_cast<size_t>(config.connections)},
        stop);
  });
  listening((tls.get() ? "https://" : "http://") + address.str());
  while (os::read_signal(signals) == 0) os::wait_readable({signals.get()}, 1h);
  log("stopping; {} will be resumed", count_of(runner.running(), "operation"));
}

}  // namespace slipway::server
