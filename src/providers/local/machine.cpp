#include "providers/local/machine.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <list>

#include "adapters/os/netlink.h"
#include "adapters/os/socket.h"
#include "adapters/supervisor/supervisor.h"
#include "base/error.h"
#include "base/log.h"
#include "core/model/layout.h"
#include "providers/local/host.h"
#include "providers/local/machine_root.h"
#include "providers/local/switch.h"

namespace slipway::local {
namespace {

constexpr const char* kSocket = "init.sock";

void plug_in(const os::Fd& switch_network, const Network& network, const MachineSettings& machine) {
  if (os::exists("/proc/sys/net/ipv6")) os::write_setting("/proc/sys/net/ipv6/conf/default/accept_dad", "0");
  const os::Fd own = os::open_file("/proc/self/ns/net", O_RDONLY);
  os::in_network_namespace(switch_network, [&] {
    os::Netlink netlink;
    const std::string port = fmt::format("port{}", machine.number);
    // The kernel takes its time over the links of a machine that has just stopped.
    if (const auto old = netlink.find_link(port)) netlink.remove_link(*old);
    netlink.add_veth(port, netlink.find_link(kSwitchBridge).value(), "eth0",
                     os::mac_for(machine.address_in(network.node_cidrs.front())), own);
  });
  os::Netlink netlink;
  netlink.set_up("lo");
  const os::Link link = netlink.set_up("eth0");
  for (const Cidr& range : network.node_cidrs) {
    netlink.add_address(link, {machine.address_in(range), range.prefix});
    netlink.add_route({{IpAddress::any(range.family()), 0}, Network::gateway(range), link.index});
  }
}

// One caller: its first message is the command, NUL-separated, with the streams attached. The reply is the exit status.
struct Caller {
  os::Fd socket;
  pid_t command = 0;
};

void reply(Caller& caller, int status) {
  const std::string text = std::to_string(status);
  ::send(caller.socket.get(), text.data(), text.size(), MSG_NOSIGNAL);
  caller.socket.close();
}

void hear(Caller& caller) {
  if (caller.command != 0) {
    // A caller has nothing more to say, so this is its going away.
    ::kill(-caller.command, SIGKILL);
    return caller.socket.close();
  }
  std::vector<os::Fd> streams;
  try {
    os::Command command{.argv = split(os::receive_with_fds(caller.socket, streams, 0s), '\0'), .own_session = true};
    for (const os::Fd& stream : streams) command.fds.push_back(stream.get());
    caller.command = os::spawn(command);
  } catch (const Error& error) {
    const std::string text = fmt::format("error: {}\n", error.what());
    if (streams.size() > 2 && ::write(streams[2].get(), text.data(), text.size()) < 0) log("{}", error.what());
    reply(caller, 127);
  }
}

void serve(const os::Fd& listener, const os::Fd& signals, const MachineSettings& machine) {
  supervisor::Supervisor supervisor({layout::kRun + "/init", layout::kLogs});
  const os::Command agent{{layout::kBin + "/slipway", "agent"},
                          sharing_environment(machine.cluster_size, usable_cores())};
  const std::vector<supervisor::Job> jobs = {{.name = "agent", .command = agent}};
  std::list<Caller> callers;
  while (os::read_signal(signals) != SIGTERM) {
    try {
      supervisor.reconcile(jobs);
    } catch (const Error& error) {
      log("{}", error.what());  // the end of init would be the end of the machine
    }
    int status = 0;
    for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      for (Caller& caller : callers) {
        if (caller.command == child) reply(caller, os::exit_code(status));
      }
    }
    if (os::Fd socket = os::accept_connection(listener)) callers.push_back({std::move(socket)});
    std::vector<int> watched = {listener.get(), signals.get()};
    for (Caller& caller : callers) {
      if (os::wait_readable({caller.socket.get()}, 0s)) hear(caller);
      watched.push_back(caller.socket.get());
    }
    callers.remove_if([](const Caller& caller) { return !caller.socket; });
    supervisor.wait(watched, {});
  }
}

}  // namespace

Box machine_box(const ClusterFolder& cluster, const std::string& name) {
  return {cluster.machine_folder(name), "slipway-" + cluster.id() + "-" + name};
}

void launch_machine(const ClusterFolder& cluster, const std::string& name) {
  const Network network = cluster.network().value();
  const MachineSettings machine = cluster.machine(name).value();
  os::Fd switch_network = switch_box(cluster).network_namespace();
  const Box box = machine_box(cluster, name);
  box.enter([&](const auto& up) {
    const os::Fd signals = os::take_signals({SIGCHLD, SIGTERM});
    const os::Fd listener = os::listen_unix(box.folder() / kSocket, SOCK_SEQPACKET);
    checked(::unshare(CLONE_NEWNET | CLONE_NEWUTS | CLONE_NEWIPC), "make the machine's namespaces");
    checked(::sethostname(name.data(), name.size()), "name the machine");
    plug_in(switch_network, network, machine);
    switch_network.close();
    enter_machine_root(cluster, network, machine);
    up();
    serve(listener, signals, machine);
  });
}

int run_on_machine(const Box& machine, const Strings& argv, const std::vector<int>& streams, const Deadline& deadline) {
  const std::string name = machine.folder().filename();
  if (!machine.process()) {
    throw Error(ErrorKind::unavailable, "{} is stopped", name).next("`slipway node start " + name + "` starts it");
  }
  const os::Fd socket = os::connect_unix(machine.folder() / kSocket, SOCK_SEQPACKET);
  with_context("the command", [&] { os::send_with_fds(socket, join(argv, std::string_view("\0", 1)), streams); });
  const auto status = parse_integer(os::receive(socket, deadline));
  if (!status) throw Error(ErrorKind::outcome_unknown, "{} stopped while the command ran", name);
  return static_cast<int>(*status);
}

}  // namespace slipway::local
