#include "providers/ssh/connection.h"

#include "base/error.h"
#include "core/model/layout.h"
#include "node/host/messages.h"

namespace slipway::ssh {
namespace {

constexpr Duration kLogin = 45s;
constexpr int kSshFailed = 255;

// Each script says when it has begun, which tells its own failures from those of ssh and sudo.
const std::string kBegun = "slipway-begun";
// It lasts until its input ends, so the login ends with this process however that ends.
const std::string kGreet = "echo " + kBegun + " $(id -u) $(uname -m) $(date +%s) $SSH_CONNECTION; exec cat";
const std::string kRun = "echo " + kBegun + "; PATH=" + layout::kPath + "; export PATH; exec \"$@\"";
// /tmp may forbid programs to run, and /var/lib cannot, since the node's own are there.
const std::string kRunOwn =
    "set -e; folder=$(mktemp -d /var/lib/.slipway.XXXXXX); trap 'rm -rf \"$folder\"' EXIT; "
    "trap 'exit 1' HUP PIPE TERM; head -c \"$1\" >\"$folder/slipway\"; shift; chmod 700 \"$folder/slipway\"; "
    "echo " +
    kBegun + "; PATH=" + layout::kPath + " \"$folder/slipway\" machine \"$@\"";

std::string login_failure(const std::string& errors, const Host& host) {
  if (contains(errors, "IDENTIFICATION HAS CHANGED")) {
    if (host.address.ends_with(kAliasSuffix)) return "its host key has changed; if it was rebuilt, replace the node";
    return fmt::format("its host key has changed; if it was reinstalled, run `ssh-keygen -R {}` and log in once",
                       host.address);
  }
  if (contains(errors, "Host key verification failed"))
    return "its host key is not known; log in with ssh once, or add the key to the known hosts file";
  Strings lines = split(errors, '\n');
  // What a failed jump host adds says less than the line before it.
  std::erase_if(lines, [](const std::string& line) {
    return contains(line, "UNKNOWN port") || line.starts_with("kex_exchange") || line.starts_with("stdio forwarding");
  });
  const std::string reason = last_line(join(lines, "\n"));
  return reason.empty() ? "ssh closed the connection" : std::string(trim(reason));
}

Greeting read_greeting(const std::string& line) {
  const Strings fields = words(line);
  if (fields.size() < 3) throw Error(ErrorKind::unavailable, "it lacks id, uname or date");
  return {fields[0] == "0", fields[1],
          1s * (parse_integer(fields[2]).value_or(0) - WallClock::to_time_t(WallClock::now())),
          fields.size() > 5 ? IpAddress::parse(fields[5]) : std::nullopt};
}

std::string last_words(const std::string& errors) {
  Strings lines = split(errors, '\n');
  std::erase_if(lines, [](const std::string& line) { return line.starts_with("  next: "); });
  const std::string line(trim(last_line(join(lines, "\n"))));
  return line.starts_with("error: ") ? line.substr(7) : line;
}

}  // namespace

const Strings& Connection::options() {
  std::call_once(options_known_, [&] { options_ = login_options(settings_, host_); });
  return options_;
}

Greeting Connection::open(const Deadline& deadline) {
  const std::unique_lock lock(mutex_, deadline.remaining());
  if (!lock) throw Error(ErrorKind::unavailable, "no answer from {} in time", host_.address);
  if (greeting_ && !master_->has_ended()) return *greeting_;
  if (std::exchange(greeting_, std::nullopt)) master_.reset();
  if (!master_) {
    // Several callers in a row would each wait for the same silence.
    if (!failure_.empty() && since(failed_) < 2s) throw Error(ErrorKind::unavailable, "{}", failure_);
    if (!os::find_program("ssh"))
      throw Error(ErrorKind::failed, "there is no ssh on PATH").next("install OpenSSH's client");
    os::remove_tree(socket_);
    Strings argv = options();
    argv.insert(argv.begin(), {"ssh", "-oControlMaster=yes", "-S", socket_});
    argv.push_back(quoted({"sh", "-c", kGreet}));
    master_ = std::make_unique<Session>(argv);
  }
  // At the deadline the login goes on, for the next caller.
  const auto line = with_context(host_.address, [&] { return master_->read_past(kBegun, deadline); });
  if (line) return greeting_.emplace(read_greeting(*line));
  failure_ = login_failure(master_->errors(), host_);
  failed_ = SteadyClock::now();
  master_.reset();
  throw Error(ErrorKind::unavailable, "{}", failure_);
}

bool Connection::is_open() {
  const std::unique_lock lock(mutex_, 100ms);
  return lock && greeting_ && !master_->has_ended();
}

void Connection::close() {
  const std::scoped_lock lock(mutex_);
  greeting_.reset();
  master_.reset();
}

// If sshd allows no more sessions on the shared login, ssh makes another, and for that it needs the options.
Strings Connection::command_for(const Strings& remote, bool as_root) {
  const bool sudo = as_root && !open(kLogin).is_root;
  Strings argv = options();
  argv.insert(argv.begin(), {"ssh", "-oControlMaster=no", "-S", socket_});
  argv.push_back((sudo ? "sudo -n -- " : "") + quoted(remote));
  return argv;
}

std::unique_ptr<Session> Connection::launch(const Strings& remote, std::string_view upload) {
  auto session = std::make_unique<Session>(command_for(remote, true));
  try {
    session->write(upload, 30min);
  } catch (const Error&) {
    // The command has ended, and says why below.
  }
  if (with_context(host_.address, [&] { return session->read_past(kBegun, upload.empty() ? kLogin : 5min); }))
    return session;
  const std::string reason = last_words(session->errors());
  if (contains(reason, "sudo"))
    throw Error(ErrorKind::denied, "its user cannot use sudo without a password ({})", reason);
  throw Error(ErrorKind::unavailable, "{}", reason.empty() ? "ssh closed the connection" : reason);
}

std::unique_ptr<Session> Connection::start(const Strings& argv) {
  Strings remote = {"sh", "-c", kRun, "sh"};
  remote.insert(remote.end(), argv.begin(), argv.end());
  return launch(remote, "");
}

std::unique_ptr<Session> Connection::start_own(const Strings& arguments) {
  static const std::string program = os::read_program("/proc/self/exe");
  Strings remote = {"sh", "-c", kRunOwn, "sh", std::to_string(program.size())};
  remote.insert(remote.end(), arguments.begin(), arguments.end());
  return launch(remote, program);
}

int Connection::exec(const Strings& argv) {
  Strings remote = {"sh", "-c", kRun.substr(kRun.find("PATH=")), "sh"};
  remote.insert(remote.end(), argv.begin(), argv.end());
  return os::wait_for_exit(os::spawn({.argv = command_for(remote, true), .fds = {0, 1, 2}}));
}

os::Fd Connection::dial(const Endpoint& target, const Deadline& deadline) {
  open(deadline);
  auto session =
      std::make_unique<Session>(command_for({layout::kAgentProgram, "machine", "dial", target.str()}, false));
  if (!with_context(host_.address, [&] { return session->read_past(host::kConnected, deadline); })) {
    const std::string reason = last_words(session->errors());
    // The host passes on the C library's name for the errno.
    const bool is_refused = reason.ends_with(std::generic_category().message(ECONNREFUSED));
    throw Error(ErrorKind::unavailable, "on {}: {}", host_.name, reason.empty() ? "ssh closed the connection" : reason)
        .because(is_refused ? Cause::connection_refused : Cause::other);
  }
  os::Fd socket = session->take_socket();
  const std::scoped_lock lock(tunnels_mutex_);
  tunnels_.remove_if([](const auto& tunnel) { return tunnel->has_ended(); });
  tunnels_.push_back(std::move(session));
  return socket;
}

std::string converse(Session& session, std::string_view input, Duration limit) {
  std::string output;
  int status = kSshFailed;
  try {
    session.write(input, limit);
    status = session.finish(limit, [&](std::string_view piece) {
      if (output.append(piece).size() > (size_t{64} << 20))
        throw Error(ErrorKind::failed, "it printed more than 64 MiB");
    });
  } catch (const Error& error) {
    throw Error(ErrorKind::outcome_unknown, "the command's end was not seen: {}", error.what());
  }
  if (status == 0) return output;
  const std::string reason = last_words(trim(session.errors()).empty() ? output : session.errors());
  if (status == kSshFailed)
    throw Error(ErrorKind::outcome_unknown, "the connection was lost{}", reason.empty() ? "" : ": " + reason);
  throw Error(ErrorKind::failed, "{}",
              contains(session.errors(), "error: " + reason)
                  ? reason
                  : fmt::format("it exited with status {}{}", status, reason.empty() ? "" : ": " + reason));
}

}  // namespace slipway::ssh
