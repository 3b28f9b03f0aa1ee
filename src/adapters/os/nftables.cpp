#include "adapters/os/nftables.h"

#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>

#include <memory>

#include "adapters/os/process.h"
#include "base/error.h"

namespace slipway::os {
namespace {

int ask_rule_count(NftFamily family, const std::string& table, const std::string& chain) {
  const std::unique_ptr<nl_sock, void (*)(nl_sock*)> socket(nl_socket_alloc(), nl_socket_free);
  if (const int result = nl_connect(socket.get(), NETLINK_NETFILTER); result < 0) return result;
  int count = 0;
  const auto take = [](nl_msg*, void* total) -> int {
    ++*static_cast<int*>(total);
    return NL_OK;
  };
  nl_socket_modify_cb(socket.get(), NL_CB_VALID, NL_CB_CUSTOM, take, &count);
  const std::unique_ptr<nl_msg, void (*)(nl_msg*)> message(
      nlmsg_alloc_simple(NFNL_SUBSYS_NFTABLES << 8 | NFT_MSG_GETRULE, NLM_F_DUMP), nlmsg_free);
  nfgenmsg header{.nfgen_family = static_cast<uint8_t>(family), .version = NFNETLINK_V0};
  nlmsg_append(message.get(), &header, sizeof header, NLMSG_ALIGNTO);
  nla_put_string(message.get(), NFTA_RULE_TABLE, table.c_str());
  nla_put_string(message.get(), NFTA_RULE_CHAIN, chain.c_str());
  int result = nl_send_auto(socket.get(), message.get());
  if (result >= 0) result = nl_recvmsgs_default(socket.get());
  return result == -NLE_OBJ_NOTFOUND ? 0 : result < 0 ? result : count;
}

}  // namespace

int count_nft_rules(Family family, const std::string& table, const std::string& chain) {
  return count_nft_rules(family == Family::ipv4 ? NftFamily::ip : NftFamily::ip6, table, chain);
}

int count_nft_rules(NftFamily family, const std::string& table, const std::string& chain) {
  int result = 0;
  // A change to any table interrupts the listing.
  poll_until(2s, [&] {
    result = ask_rule_count(family, table, chain);
    return result != -NLE_DUMP_INTR;
  });
  if (result < 0) throw Error(ErrorKind::failed, "cannot list the nftables table {}: {}", table, nl_geterror(result));
  return result;
}

bool iptables_uses_nftables() {
  static const bool uses =
      find_program("iptables") && contains(run({{"iptables", "--version"}}, 10s).out, "(nf_tables)");
  return uses;
}

}  // namespace slipway::os
