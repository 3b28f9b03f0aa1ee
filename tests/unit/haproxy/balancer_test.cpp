#include "adapters/haproxy/balancer.h"

#include "support/errors.h"

namespace slipway::haproxy {
namespace {

using testing::HasSubstr;

bool is_steady(const std::string& row) {
  return has_steady_server(
      parse_stats("# pxname,svname,scur,status,lastchg,check_status\napi,a," + row + "\n\n")["api"]);
}

TEST(Servers, only_one_that_has_passed_its_checks_for_a_while_justifies_closing_another) {
  EXPECT_TRUE(is_steady("0,UP,60,L7OK"));
  EXPECT_TRUE(is_steady("0,UP,60,* L7OK"));
  for (const char* row :
       {"0,UP 1/2,60,L6TOUT", "0,UP,0,L7OK", "0,UP,60,INI", "0,NOLB,60,L7OKC", "0,DOWN 1/2,60,L7OK"}) {
    EXPECT_FALSE(is_steady(row)) << row;
  }
}

TEST(Balancer, backends_are_saved_never_emptied_and_no_reason_to_restart) {
  const os::TempDir folder;
  const Paths paths{folder.path() / "cfg", folder.path() / "sock", folder.path() / "events", folder.path() / "saved"};
  const ProxyConfig config{.frontends = {{"api", {"127.0.0.1:1"}, {"/readyz"}, {*Endpoint::parse("192.0.2.1:6443")}}}};
  Balancer first(config, paths);
  first.set_backends("api", {*Endpoint::parse("192.0.2.2:6443")});
  first.set_backends("api", {});
  os::remove_tree(paths.config);
  const Balancer second(config, paths);
  EXPECT_THAT(os::read_file(paths.config),
              testing::AllOf(HasSubstr("192.0.2.2:6443"), testing::Not(HasSubstr("192.0.2.1"))));
  EXPECT_EQ(first.restart_inputs(), second.restart_inputs());

  ProxyConfig slower = config;
  slower.limits.connect_timeout = 2s;
  EXPECT_NE(Balancer(slower, paths).restart_inputs(), first.restart_inputs());
}

}  // namespace
}  // namespace slipway::haproxy
