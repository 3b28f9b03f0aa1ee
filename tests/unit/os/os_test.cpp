#include <netinet/in.h>

#include <csignal>
#include <thread>

#include "adapters/os/dns.h"
#include "adapters/os/process.h"
#include "adapters/os/socket.h"
#include "support/errors.h"

namespace slipway::os {
namespace {

TEST(Files, deleting_a_tree_follows_no_link) {
  const TempDir folder;
  write_file(folder.path() / "precious/data", "kept");
  update_link(folder.path() / "doomed/deep/link", folder.path() / "precious");
  remove_tree(folder.path() / "doomed");
  EXPECT_EQ(list_directory(folder.path()), Strings{"precious"});
  EXPECT_EQ(read_file(folder.path() / "precious/data"), "kept");
}

TEST(Files, an_update_writes_only_when_content_or_mode_differs) {
  const TempDir folder;
  const Path file = folder.path() / "file";
  EXPECT_TRUE(update_file(file, "a", 0600));
  EXPECT_FALSE(update_file(file, "a", 0600));
  EXPECT_TRUE(update_file(file, "a", 0644));
  EXPECT_TRUE(update_file(file, "b", 0644));
}

TEST(Files, a_stored_file_that_is_too_large_is_refused_and_not_cut_short) {
  const TempDir folder;
  const Path file = folder.path() / "file";
  write_file(file, "");
  std::filesystem::resize_file(file, (64 << 20) + 1);
  EXPECT_THAT([&] { read_file(file); }, Fails(ErrorKind::invalid, "larger than 64 MiB"));
  EXPECT_THAT([&] { read_file_if_present(file); }, Fails(ErrorKind::invalid, "larger than 64 MiB"));
  EXPECT_EQ(read_program(file).size(), (64U << 20) + 1);
}

TEST(Process, arguments_reach_the_program_as_text) {
  EXPECT_EQ(run_checked({{"printf", "%s|", "a b", "$(x)", ""}}, 1min), "a b|$(x)||");
}

TEST(Process, a_failure_carries_the_programs_last_words) {
  EXPECT_THAT(
      [] {
        run_checked({{"sh", "-c", "echo a >&2; echo why >&2; exit 3"}}, 1min);
      },
      Fails(ErrorKind::failed, "status 3: why"));
  EXPECT_THAT([] { run({{"sleep", "600"}}, 10ms); }, Fails(ErrorKind::outcome_unknown, "in time"));
}

TEST(Process, a_program_never_runs_if_it_could_not_be_recorded) {
  const TempDir folder;
  const auto refuse = [](pid_t) { throw Error(ErrorKind::failed, "disk full"); };
  EXPECT_THAT([&] { spawn({{"touch", folder.path() / "ran"}}, refuse); }, Fails(ErrorKind::failed, "disk full"));
  EXPECT_FALSE(os::exists(folder.path() / "ran"));
}

TEST(Process, is_found_again_only_with_the_same_boot_and_start_time) {
  const pid_t pid = spawn({{"sleep", "600"}});
  const Strings identity = words(Process::identity(pid));
  EXPECT_FALSE(Process::find(join({"another-boot", identity[1], identity[2]}, " ")));
  EXPECT_FALSE(Process::find(join({identity[0], identity[1], "1"}, " ")));
  Process::find(join(identity, " ")).value().signal(SIGKILL);
  EXPECT_EQ(wait_for_exit(pid), 128 + SIGKILL);
  EXPECT_FALSE(Process::find(join(identity, " ")));
}

TEST(Dns, asks_again_from_another_port_and_takes_a_late_reply_to_the_first_question) {
  const Fd server = bind_udp({IpAddress::loopback(), 0});
  const std::jthread answering([&] {
    std::array<sockaddr_in, 2> from{};
    std::string question(512, '\0');
    for (sockaddr_in& sender : from) {
      ASSERT_TRUE(wait_readable({server.get()}, 10s));
      socklen_t length = sizeof sender;
      question.resize(
          ::recvfrom(server.get(), question.data(), question.size(), 0, reinterpret_cast<sockaddr*>(&sender), &length));
    }
    EXPECT_NE(from[0].sin_port, from[1].sin_port);
    std::string reply = question + std::string("\xc0\x0c\0\1\0\1\0\0\0\0\0\4\xc0\0\2\7", 16);
    reply[7] = 1;
    ::sendto(server.get(), reply.data(), reply.size(), 0, reinterpret_cast<sockaddr*>(from.data()), sizeof from[0]);
  });
  const Endpoint at{IpAddress::loopback(), local_port(server)};
  EXPECT_EQ(as_strings(query_dns(at, "a.test", Family::ipv4, 10s, 50ms)), Strings{"192.0.2.7"});
  EXPECT_THAT([&] { query_dns(at, "a.test", Family::ipv4, 100ms, 30ms); }, Fails(ErrorKind::unavailable, "timed out"));
}

TEST(Dns, reads_a_resolv_conf_with_comments_and_scopes) {
  const auto servers =
      name_servers("# nameserver 192.0.2.1\r\nnameserver\t192.0.2.2\r\nnameserver fe80::1%eth0\nnameserver\n");
  EXPECT_EQ(as_strings(servers), (Strings{"192.0.2.2", "fe80::1"}));
}

}  // namespace
}  // namespace slipway::os
