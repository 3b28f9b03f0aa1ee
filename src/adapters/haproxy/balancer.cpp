#include "adapters/haproxy/balancer.h"

#include <sys/socket.h>

#include <algorithm>

#include "adapters/os/socket.h"
#include "base/error.h"
#include "base/log.h"
#include "core/codec/codec.h"

namespace slipway::haproxy {

Balancer::Balancer(ProxyConfig config, Paths paths)
    : paths_(std::move(paths)), initial_(std::move(config)), current_(initial_) {
  try {
    if (const auto text = os::read_file_if_present(paths_.saved)) {
      for (const Frontend& saved : decode_stored<ProxyConfig>(*text, paths_.saved).frontends) {
        const auto frontend = std::ranges::find(current_.frontends, saved.name, &Frontend::name);
        if (frontend != current_.frontends.end()) frontend->backends = saved.backends;
      }
    }
  } catch (const Error& error) {
    log("{}; the config's own backends serve until the API answers", error.what());
  }
  os::make_directories(paths_.socket.parent_path(), 0700);
  write_file();
}

std::vector<Endpoint> Balancer::backends(const std::string& frontend) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::find(current_.frontends, frontend, &Frontend::name)->backends;
}

bool Balancer::file_is_intact() const {
  const std::scoped_lock lock(mutex_);
  std::error_code absent;
  return std::filesystem::is_regular_file(paths_.config, absent) &&
         os::read_file_if_present(paths_.config) == config_text(current_, paths_);
}

void Balancer::write_file() const {
  const std::scoped_lock lock(mutex_);
  os::update_file(paths_.config, config_text(current_, paths_));
}

Strings Balancer::argv() const { return {"haproxy", "-db", "-f", paths_.config}; }

std::string Balancer::restart_inputs() const {
  ProxyConfig fixed = initial_;
  for (Frontend& frontend : fixed.frontends) frontend.backends = {Endpoint{}};
  return config_text(fixed, paths_);
}

void Balancer::set_backends(const std::string& frontend, std::vector<Endpoint> backends) {
  std::ranges::sort(backends);
  backends.erase(std::unique(backends.begin(), backends.end()), backends.end());
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(current_.frontends, frontend, &Frontend::name);
  if (backends.empty() || found == current_.frontends.end()) return;
  found->backends = std::move(backends);
  changed_.raise();
  // So that an HAProxy which starts later, with this process gone or the API down, has them too.
  os::update_file(paths_.config, config_text(current_, paths_));
  os::update_file(paths_.saved, encode_stored(current_), 0644, os::Durable::yes);
}

std::string Balancer::command(const std::string& line) const {
  const Deadline deadline = 5s;
  const os::Fd socket = os::connect_unix(paths_.socket, SOCK_STREAM);
  os::send_all(socket, line + "\n", deadline);
  std::string reply;
  for (std::string piece; !(piece = os::receive(socket, deadline)).empty();) reply += piece;
  return reply;
}

void Balancer::reload_certificate(const std::string& path) {
  const std::string pem = os::read_file(path);
  if (loaded_certificates_[path] == pem) return;
  command(fmt::format("set ssl cert {} <<\n{}", path, pem));
  const std::string reply = command("commit ssl cert " + path);
  if (!contains(reply, "Success")) throw Error(ErrorKind::failed, "HAProxy refused {}: {}", path, last_line(reply));
  loaded_certificates_[path] = pem;
}

bool Balancer::match_servers(const Frontend& frontend, Pool pool, Servers running) const {
  const std::string backend = backend_name(frontend, pool);
  for (const Endpoint& server : frontend.backends) {
    const std::string id = backend + "/" + server_name(server);
    const auto found = running.extract(server_name(server));
    if (!found) {
      const std::string reply = command(fmt::format("add server {} {}", id, server_settings(frontend, pool, server)));
      if (!contains(reply, "registered")) throw Error(ErrorKind::failed, "cannot add {}: {}", id, last_line(reply));
    }
    if (!found || found.mapped().status == "MAINT") {
      if (pool == Pool::checked) command("enable health " + id);
      command("enable server " + id);
    }
  }
  // One that has left gets no new connections, and goes once its last has ended.
  for (const auto& [name, state] : running) {
    if (state.status != "MAINT") command(fmt::format("disable server {}/{}", backend, name));
    if (state.connections == 0) command(fmt::format("del server {}/{}", backend, name));
  }
  return !running.empty();
}

bool Balancer::close_failed(const Frontend& frontend, const Servers& checked, const Servers& any) const {
  bool waiting = false;
  for (const auto& [name, state] : checked) {
    const auto twin = any.find(name);
    const int64_t connections = state.connections + (twin == any.end() ? 0 : twin->second.connections);
    // Nothing checks a controller that has left, so clients would hang on it if it then went silent.
    const bool left = state.status == "MAINT" && !frontend.service;
    if (connections == 0 || (!state.status.starts_with("DOWN") && !left)) continue;
    if (state.status == "DOWN 1/2" || !has_steady_server(checked)) {
      waiting = true;
      continue;
    }
    log("closing {} to {}/{} ({})", count_of(connections, "connection"), frontend.name, name,
        left ? "removed" : state.last_check);
    for (const Pool pool : {Pool::checked, Pool::any}) {
      command(fmt::format("shutdown sessions server {}/{}", backend_name(frontend, pool), name));
    }
  }
  return waiting;
}

std::map<std::string, int64_t> Balancer::healthy_counts() const {
  std::map<std::string, int64_t> counts;
  try {
    auto backends = parse_stats(command("show stat -1 4 -1"));
    for (const Frontend& frontend : initial_.frontends) {
      counts[frontend.name] = std::ranges::count_if(
          backends[frontend.name], [](const auto& server) { return server.second.status.starts_with("UP"); });
    }
  } catch (const Error&) {
    // Its status as a component says why.
  }
  return counts;
}

void Balancer::run(BackgroundTask& task) {
  const os::Fd events = os::listen_unix(paths_.events, SOCK_DGRAM);
  while (!task.stop().stop_requested()) {
    changed_.clear();
    while (os::wait_readable({events.get()}, 0s)) os::receive(events, 0s);
    const ProxyConfig config = (std::scoped_lock(mutex_), current_);
    auto backends = parse_stats(command("show stat -1 4 -1"));
    Duration pause = 10s;
    for (const Frontend& frontend : config.frontends) {
      if (close_failed(frontend, backends[frontend.name], backends[backend_name(frontend, Pool::any)])) pause = 100ms;
      for (const Pool pool : {Pool::checked, Pool::any}) {
        if (match_servers(frontend, pool, backends[backend_name(frontend, pool)]))
          pause = std::min<Duration>(pause, 1s);
      }
      if (!frontend.check.certificate_file.empty()) reload_certificate(frontend.check.certificate_file);
    }
    task.succeeded();
    os::wait_readable({events.get(), changed_.fd()}, {pause, task.stop()});
  }
}

}  // namespace slipway::haproxy
