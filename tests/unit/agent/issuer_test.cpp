#include "node/agent/issuer.h"

#include "adapters/pki/certificates.h"
#include "adapters/pki/keys.h"
#include "support/errors.h"

namespace slipway::agent {
namespace {

class Issuing : public testing::Test {
 protected:
  Issuer make_issuer() const {
    const RosterEntry worker{node, "id", "workers", Role::worker, {IpAddress::loopback()}, pki::public_key(key)};
    return {"cluster", {{worker}, {{}, 3h}}, [this](const std::string&) { return authority; }};
  }

  protocol::CertificateRequest request(const std::string& certificate, const Secret& signer,
                                       const std::string& cluster = "cluster") const {
    protocol::CertificateRequest made{node, issuer.challenge(), {{certificate, pki::public_key(pki::new_key())}}};
    made.signature = pki::sign(signer, made.signed_text(cluster));
    return made;
  }

  // As long as a name can be, which makes its kubelet's common name longer than X.509's usual limit.
  const std::string node = std::string(61, 'w') + "-1";
  const Secret key = pki::new_key();
  const KeyPair authority = pki::new_authority("test");
  const Issuer issuer = make_issuer();
};

TEST_F(Issuing, a_node_that_proves_its_key_gets_a_certificate_of_the_clusters_lifetime) {
  const Duration left = pki::time_left(issuer.issue(request("kubelet", key)).at("kubelet"));
  EXPECT_GT(left, 2h);
  EXPECT_LE(left, 3h);
}

TEST_F(Issuing, refuses_another_key_and_a_request_meant_for_another_cluster) {
  EXPECT_THAT([&] { issuer.issue(request("kubelet", pki::new_key())); }, Fails(ErrorKind::denied, "roster"));
  EXPECT_THAT([&] { issuer.issue(request("kubelet", key, "other")); }, Fails(ErrorKind::denied, "roster"));
}

TEST_F(Issuing, refuses_a_request_whose_keys_were_changed_after_signing) {
  protocol::CertificateRequest altered = request("kubelet", key);
  altered.public_keys["kubelet"] = pki::public_key(pki::new_key());
  EXPECT_THAT([&] { issuer.issue(altered); }, Fails(ErrorKind::denied, "roster"));
}

TEST_F(Issuing, refuses_a_worker_a_controllers_certificate) {
  EXPECT_THAT([&] { issuer.issue(request("etcd-peer", key)); }, Fails(ErrorKind::denied, "may not hold"));
}

TEST_F(Issuing, refuses_a_challenge_that_it_did_not_make) {
  EXPECT_THAT([&] { make_issuer().issue(request("kubelet", key)); }, Fails(ErrorKind::denied, "challenge"));
}

}  // namespace
}  // namespace slipway::agent
