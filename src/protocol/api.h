// Version 1 of the agent's API: its routes, its messages, and how an error crosses it.
//
// Bodies are the JSON of codec/. A later release adds routes and keys, and changes none.
#pragma once

#include <exception>

#include "http/client.h"
#include "model/node_config.h"

namespace slipway::protocol {

enum class Caller { anyone, observer, operator_only };

struct Route {
  const char* method;
  const char* path;
  Caller caller;
};

constexpr Route kStatus{"GET", "/v1/status", Caller::observer};                   // -> NodeStatus
constexpr Route kGetConfig{"GET", "/v1/config", Caller::observer};                // -> NodeConfig or null
constexpr Route kEtcd{"GET", "/v1/etcd", Caller::observer};                       // -> EtcdView
constexpr Route kDns{"GET", "/v1/dns", Caller::observer};                         // -> nothing
constexpr Route kPutConfig{"PUT", "/v1/config", Caller::operator_only};           // Delivery
constexpr Route kBootstrap{"POST", "/v1/etcd/bootstrap", Caller::operator_only};  // EtcdBootstrap
constexpr Route kLoadImage{"POST", "/v1/images", Caller::operator_only};          // {"sha256"}
// These take no client certificate, so that a node whose own have all expired can still get new ones.
constexpr Route kChallenge{"GET", "/v1/challenge", Caller::anyone};         // -> {"challenge"}
constexpr Route kCertificates{"POST", "/v1/certificates", Caller::anyone};  // CertificateRequest -> name to PEM

struct Delivery {
  NodeConfig config;
  std::vector<SecretFile> secrets;
};
std::string encode_delivery(const Delivery& delivery);
Delivery decode_delivery(std::string_view body);

struct CertificateRequest {
  std::string node;
  std::string challenge;
  StringMap public_keys;  // by certificate name
  std::string signature;  // of signed_text(), by the node's key

  std::string signed_text(const std::string& cluster_id) const;
};

bool may_call(const Route& route, const Strings& groups);
http::Response error_response(const std::exception& error);

// Returns the reply's body, or throws the agent's error as one of the same kind.
std::string call(http::Client& client, const Route& route, const Deadline& deadline, std::string body = {});

}  // namespace slipway::protocol
