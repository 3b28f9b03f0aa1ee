// login_options() and missing_files() of providers/ssh/connection.h.
#include <algorithm>

#include "adapters/os/user.h"
#include "base/error.h"
#include "providers/ssh/connection.h"

namespace slipway::ssh {
namespace {

std::string escaped(const std::string& text) { return join(split(text, '%'), "%%"); }

// A spec is shared, and a file that only its author has leaves the choice to the caller's own config.
std::optional<std::string> own_file(const std::string& path) {
  const std::string full = path.starts_with("~/") ? (os::invoking_home() / path.substr(2)).native() : path;
  return !full.empty() && os::exists(full) ? std::optional(full) : std::nullopt;
}

std::string file_option(const std::string& name, const std::string& path) {
  return fmt::format("-o{}=\"{}\"", name, join(split(join(split(escaped(path), '\\'), "\\\\"), '"'), "\\\""));
}

Strings shared_options(const SshProviderSpec& settings) {
  Strings options = words(
      "-T -x -a -oBatchMode=yes -oConnectTimeout=10 -oServerAliveInterval=5 -oServerAliveCountMax=4 -oLogLevel=ERROR "
      "-oRemoteCommand=none -oPermitLocalCommand=no -oControlPersist=no");
  if (const auto file = own_file(settings.config_file)) options.insert(options.end(), {"-F", *file});
  if (const auto file = own_file(settings.identity_file)) options.push_back(file_option("IdentityFile", *file));
  if (const auto file = own_file(settings.known_hosts_file))
    options.push_back(file_option("UserKnownHostsFile", *file));
  if (!settings.known_hosts_file.empty()) options.emplace_back("-oStrictHostKeyChecking=yes");
  return options;
}

// ssh's own -J would give the jump host none of these options.
std::string proxy_command(const SshProviderSpec& settings) {
  Strings argv = shared_options(settings);
  // Were it a master, the end of this host's login would be the end of every other's.
  argv.insert(argv.begin(), {"ssh", "-oControlPath=none"});
  const size_t comma = settings.jump_host.rfind(',');
  if (comma != std::string::npos) argv.insert(argv.end(), {"-J", settings.jump_host.substr(0, comma)});
  const std::string last = settings.jump_host.substr(comma + 1);
  argv.push_back("ssh://" + (contains(last, "@") || settings.user.empty() ? last : settings.user + "@" + last));
  return "-oProxyCommand=" + escaped(quoted(argv)) + " -W '[%h]:%p'";
}

// Of the ciphers that the config allows. ssh's own first choice takes several times the CPU of AES-GCM.
std::string fastest_first(const std::string& allowed) {
  Strings ciphers = split(allowed, ',');
  std::ranges::stable_partition(ciphers, [](const std::string& name) { return contains(name, "-gcm@"); });
  return join(ciphers, ",");
}

}  // namespace

Strings missing_files(const SshProviderSpec& settings) {
  Strings paths = {settings.config_file, settings.identity_file, settings.known_hosts_file};
  std::erase_if(paths, [](const std::string& path) { return path.empty() || own_file(path); });
  return paths;
}

Strings login_options(const SshProviderSpec& settings, const Host& host) {
  Strings options = shared_options(settings);
  options.emplace_back("-oClearAllForwardings=yes");
  if (!settings.jump_host.empty()) options.push_back(proxy_command(settings));
  if (const std::string& user = host.user.empty() ? settings.user : host.user; !user.empty())
    options.insert(options.end(), {"-l", user});
  if (const auto port = host.port ? host.port : settings.port)
    options.insert(options.end(), {"-p", std::to_string(*port)});

  Strings query = {"ssh", "-G"};
  query.insert(query.end(), options.begin(), options.end());
  query.insert(query.end(), {"--", host.address});
  for (const std::string& line : split(os::run({query}, 1min).out, '\n')) {
    // The cluster's keys go over this login, so a host whose key has changed is refused whatever the config says.
    if (line == "stricthostkeychecking false") options.emplace_back("-oStrictHostKeyChecking=accept-new");
    if (line.starts_with("ciphers ")) options.push_back("-oCiphers=" + fastest_first(words(line).back()));
  }
  options.insert(options.end(), {"--", host.address});
  return options;
}

}  // namespace slipway::ssh
