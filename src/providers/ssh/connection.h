// The way to one host: one login through the system's OpenSSH, which every command and tunnel then shares.
#pragma once

#include <list>
#include <mutex>

#include "core/model/spec.h"
#include "providers/ssh/session.h"

namespace slipway::ssh {

// Ends the names of hosts whose keys Slipway keeps itself.
inline constexpr std::string_view kAliasSuffix = ".slipway";

struct Greeting {
  bool is_root = false;
  std::string architecture;  // as uname has it
  std::chrono::seconds clock_offset{};
  std::optional<IpAddress> reached_at;  // the host's own address that the login came to
};

// For several threads. A host that cannot be reached is an Error of kind `unavailable`; one that goes in the middle of
// a command, of kind `outcome_unknown`.
class Connection {
 public:
  // `socket` is a short path where ssh may listen.
  Connection(SshProviderSpec settings, Host host, os::Path socket)
      : settings_(std::move(settings)), host_(std::move(host)), socket_(std::move(socket)) {}

  const Host& host() const { return host_; }
  // Logs in, if that is not done.
  Greeting open(const Deadline& deadline);
  bool is_open();
  void close();

  // Commands run as root, through sudo where need be.
  std::unique_ptr<Session> start(const Strings& argv);
  // `slipway machine ARGUMENTS`, by a copy of this program that is gone from the host afterwards.
  std::unique_ptr<Session> start_own(const Strings& arguments);
  // With this process's own streams.
  int exec(const Strings& argv);

  // A stream to an address as the host sees it. It needs no forwarding to be allowed.
  os::Fd dial(const Endpoint& target, const Deadline& deadline);

 private:
  const Strings& options();
  Strings command_for(const Strings& remote, bool as_root);
  std::unique_ptr<Session> launch(const Strings& remote, std::string_view upload);

  const SshProviderSpec settings_;
  const Host host_;
  const os::Path socket_;
  std::once_flag options_known_;
  Strings options_;
  std::timed_mutex mutex_;
  std::unique_ptr<Session> master_;
  std::optional<Greeting> greeting_;
  std::string failure_;
  SteadyClock::time_point failed_;
  std::mutex tunnels_mutex_;
  std::list<std::unique_ptr<Session>> tunnels_;
};

// Gives a command its input and returns its output, or throws with its last words.
std::string converse(Session& session, std::string_view input, Duration limit);

// ssh's options for logging in to a host, up to and with its address.
Strings login_options(const SshProviderSpec& settings, const Host& host);

// Those that the spec names and this machine lacks.
Strings missing_files(const SshProviderSpec& settings);

}  // namespace slipway::ssh
