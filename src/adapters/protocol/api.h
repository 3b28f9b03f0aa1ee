// Version 1 of the agent's API: its routes, its messages, and how an error crosses it.
//
// Bodies are the JSON of codec/. A later release adds routes and keys, and changes none.
#pragma once

#include <exception>

#include "adapters/http/client.h"
#include "core/model/node_config.h"

namespace slipway::protocol {

// A writer is an operator who holds the lock, and shows its fence as ?fence=EPOCH.TOKEN.
enum class Caller { anyone, observer, operator_only, writer };

struct Route {
  const char* method;
  const char* path;
  Caller caller;
};

constexpr const char* kNoSuchRoute = "this agent has no such route";

constexpr Route kStatus{"GET", "/v1/status", Caller::observer};           // -> NodeStatus
constexpr Route kState{"GET", "/v1/state", Caller::observer};             // -> NodeState
constexpr Route kEtcd{"GET", "/v1/etcd", Caller::observer};               // -> EtcdView
constexpr Route kDns{"GET", "/v1/dns", Caller::observer};                 // -> nothing
constexpr Route kDoomedApis{"GET", "/v1/doomed-apis", Caller::observer};  // -> API to minor
constexpr Route kProbe{"GET", "/v1/probe", Caller::observer};             // -> ProbeResult

constexpr Route kHealth{"POST", "/v1/health", Caller::operator_only};      // components' names
constexpr Route kRehearse{"POST", "/v1/rehearse", Caller::operator_only};  // NodeConfig
constexpr Route kLoadImage{"POST", "/v1/images", Caller::operator_only};   // {"sha256"}
constexpr Route kFence{"POST", "/v1/fence", Caller::operator_only};        // Fence -> Fence

// A staged file is named "DIGEST/NAME".
constexpr Route kLacking{"POST", "/v1/assets/lacking", Caller::operator_only};  // name to size -> names
constexpr Route kUpload{"POST", "/v1/assets/packed", Caller::operator_only};  // "NAME OFFSET SIZE\n", then a zstd frame
constexpr Route kDownload{"POST", "/v1/assets/read", Caller::operator_only};  // {"asset"} -> its bytes
constexpr Route kRun{"POST", "/v1/run", Caller::operator_only};  // seconds, then argv -> {"code", "out", "err"}
constexpr Route kJoined{"GET", "/v1/joined", Caller::observer};  // -> RosterEntry list

constexpr Route kPutConfig{"PUT", "/v1/config", Caller::writer};  // Delivery
constexpr Route kKeepConfig{"POST", "/v1/config/keep", Caller::writer};
constexpr Route kRevertConfig{"POST", "/v1/config/revert", Caller::writer};
constexpr Route kRestart{"POST", "/v1/restart", Caller::writer};           // components' names
constexpr Route kUpgrade{"POST", "/v1/agent", Caller::writer};             // {"sha256"}
constexpr Route kBootstrap{"POST", "/v1/etcd/bootstrap", Caller::writer};  // EtcdBootstrap
constexpr Route kChangeEtcd{"POST", "/v1/etcd/members", Caller::writer};   // EtcdChange
constexpr Route kSnapshot{"POST", "/v1/etcd/snapshot", Caller::writer};    // {"revision"} -> {"id"}

constexpr Route kVitals{"GET", "/v1/vitals", Caller::observer};                            // -> Vitals
constexpr Route kMetrics{"GET", "/metrics", Caller::anyone};                               // -> Prometheus' text
constexpr Route kPutStoreCopy{"PUT", "/v1/store-copy", Caller::writer};                    // a stored StoreCopy
constexpr Route kBackups{"GET", "/v1/backups", Caller::observer};                          // -> BackupList
constexpr Route kMakeBackup{"POST", "/v1/backups", Caller::operator_only};                 // -> BackupEntry
constexpr Route kExportBackup{"POST", "/v1/backups/export", Caller::operator_only};        // -> the bytes of a new one
constexpr Route kReadBackup{"POST", "/v1/backups/read", Caller::operator_only};            // BackupEntry -> its bytes
constexpr Route kRemoveBackup{"POST", "/v1/backups/remove", Caller::operator_only};        // BackupEntry
constexpr Route kHandOverBackups{"POST", "/v1/backups/hand-over", Caller::operator_only};  // RosterEntry list
// Each takes {"order", "signature"}, which a controller has signed. A node that it tells to fetch a backup shows it
// that.
constexpr Route kShareBackups{"POST", "/v1/backups/share", Caller::anyone};   // -> BackupList, if the order is to list
constexpr Route kSharedBackup{"POST", "/v1/backups/shared", Caller::anyone};  // -> its bytes

// Founding etcd anew. Only kHalt and kAdopt touch what runs.
constexpr Route kSendSnapshot{"POST", "/v1/rescue/snapshot", Caller::writer};    // "OFFSET\n", then some of its bytes
constexpr Route kPrepare{"POST", "/v1/rescue/prepare", Caller::writer};          // EtcdRestore -> {"bumped"}
constexpr Route kHalt{"POST", "/v1/rescue/halt", Caller::writer};                // {"era"}
constexpr Route kSalvage{"POST", "/v1/rescue/database", Caller::operator_only};  // -> a halted member's own
constexpr Route kAdopt{"POST", "/v1/rescue/adopt", Caller::writer};              // {"era"}
constexpr Route kForget{"POST", "/v1/rescue/forget", Caller::writer};            // prefixes of etcd's keys
// For other controllers, which believe it by this one's certificate.
constexpr Route kEra{"GET", "/v1/era", Caller::anyone};  // -> {"era"}

// From the steward to a node that may have lost track of the controllers. It proves itself by its signature.
constexpr Route kAnnounce{"POST", "/v1/announce", Caller::anyone};  // {"address", "era", "signature"}
std::string announcement_text(const std::string& cluster_id, int64_t era, const IpAddress& controller);

// These take no client certificate, so that a node whose own have all expired can still get new ones.
constexpr Route kChallenge{"GET", "/v1/challenge", Caller::anyone};         // -> {"challenge"}
constexpr Route kCertificates{"POST", "/v1/certificates", Caller::anyone};  // CertificateRequest -> name to PEM

// Each takes a roster::Request, whose token is its proof.
constexpr Route kJoinKit{"POST", "/v1/join/kit", Caller::anyone};          // -> roster::Kit
constexpr Route kJoinProgram{"POST", "/v1/join/program", Caller::anyone};  // -> the controller's own Slipway
constexpr Route kJoinAsset{"POST", "/v1/join/asset", Caller::anyone};      // -> its bytes
constexpr Route kJoin{"POST", "/v1/join", Caller::anyone};                 // -> Enrolment

struct Delivery {
  NodeConfig config;
  std::vector<SecretFile> secrets;
  Trial trial = Trial::no;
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
std::string call(http::Client& client, const Route& route, const Deadline& deadline, std::string body = {},
                 const Fence& fence = {});
// The same, for a reply that is a file.
void download(http::Client& client, const Route& route, std::string body, const http::BodySink& sink,
              Duration patience = 1min);
// The fence in a request's target. Its epoch is 0 if there is none.
Fence fence_in(std::string_view target);

}  // namespace slipway::protocol
