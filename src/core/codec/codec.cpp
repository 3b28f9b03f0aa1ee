#include "core/codec/node_fields.h"
#include "core/model/backup.h"
#include "core/model/observed.h"
#include "core/model/probe.h"

namespace slipway {

NLOHMANN_JSON_SERIALIZE_ENUM(Gate, {{Gate::api, "api"},

                                    {Gate::images, "images"},
                                    {Gate::etcd, "etcd"},
                                    {Gate::local_apiserver, "local-apiserver"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ComponentState, {{ComponentState::waiting, "waiting"},
                                              {ComponentState::running, "running"},
                                              {ComponentState::crashing, "crashing"},
                                              {ComponentState::stopping, "stopping"}})

NLOHMANN_JSON_SERIALIZE_ENUM(Outcome, {{Outcome::unfinished, "unfinished"},
                                       {Outcome::partial, "partial"},
                                       {Outcome::failed, "failed"},
                                       {Outcome::applied, "applied"}})
NLOHMANN_JSON_SERIALIZE_ENUM(EtcdChange::Kind, {{EtcdChange::Kind::add_learner, "add-learner"},
                                                {EtcdChange::Kind::promote, "promote"},
                                                {EtcdChange::Kind::remove, "remove"},
                                                {EtcdChange::Kind::make_leader, "make-leader"},
                                                {EtcdChange::Kind::move, "move"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Encryption, {{Encryption::none, "none"},
                                          {Encryption::secretbox, "secretbox"},
                                          {Encryption::aescbc, "aescbc"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Phase, {{Phase::distributing, "distributing"},
                                     {Phase::switched, "switched"},
                                     {Phase::retiring, "retiring"}})

SLIPWAY_FIELDS(Program, name, version, sha256)
SLIPWAY_FIELDS(Image, name, reference, sha256)
SLIPWAY_FIELDS(AssetSet, source, programs, images, host_files, downloads, pod_images)
SLIPWAY_FIELDS(KeyPair, certificate, key, bridge)
SLIPWAY_FIELDS(EncryptionKey, name, cipher, secret)
SLIPWAY_FIELDS(Rotation, subjects, phase, by_spec)
SLIPWAY_FIELDS(KeyFacts, generation, certificate_serial, rotation, cipher, encryption_stamp, service_account_stamp,
               signer_stamp, backup_recipient)
SLIPWAY_FIELDS(RestoreInProgress, command, source, founded, latest, overtaken)
SLIPWAY_FIELDS(RollInProgress, digest, rolled)
SLIPWAY_FIELDS(ClusterKeys, authorities, service_account_key, encryption_key, encryption, backup_key, backup_recipient,
               other_authorities, other_service_account_key, rotation, generation, certificate_serial,
               older_backup_keys)
SLIPWAY_FIELDS(Access, agents, kubernetes)
SLIPWAY_FIELDS(RosterEntry, name, id, group, role, addresses, public_key, traits, machine_id, joined, placement)
SLIPWAY_FIELDS(Existing, uid, api)
SLIPWAY_FIELDS(Site, api, resolvers, mtu, api_host, facts)
SLIPWAY_FIELDS(Taint, key, value, effect)
SLIPWAY_FIELDS(Marks, labels, taints)
SLIPWAY_FIELDS(Attempt, time, who, message, outcome)
SLIPWAY_FIELDS(Revision, number, time, who, message, restores, outcome, assets, earlier, rolls)
SLIPWAY_FIELDS(Cluster, id, name, revision, written_by, authorities, assets, site, roster, etcd_members, manifests,
               manifests_tried, marks, surge, deleting, hooks_done, hooks_owed, loaded_images, history, created,
               kubeconfigs, hosts, tombstones, has_tokens, api_backends, secret_stamps, keys, switched_at, era, rescue,
               finishing, roll, ancestors, has_addons, existing, headcount, enforces_policies)
SLIPWAY_FIELDS(Fence, epoch, token)

SLIPWAY_FIELDS(HaproxySpec, bind_address, max_connections, connect_timeout, idle_timeout)
SLIPWAY_FIELDS(DiscoveredService, namespace_name, name, port, local_port)
SLIPWAY_FIELDS(HealthCheck, path, certificate_file, interval, tls12)
SLIPWAY_FIELDS(Frontend, name, binds, check, backends, preferred, service)
SLIPWAY_FIELDS(ProxyConfig, limits, frontends)
SLIPWAY_FIELDS(NodeFile, path, content, mode, staged)
SLIPWAY_FIELDS(CertificateProfile, name, authority, common_name, groups, client, server, names, lifetime)
SLIPWAY_FIELDS(Component, name, version, argv, certificates, restart_on, gates, health, env, env_file)
SLIPWAY_FIELDS(PodNetwork, cidrs, vxlan_port, mtu, builtin, policies, drops_metadata)
SLIPWAY_FIELDS(IssuingPolicy, api_names, lifetime)
SLIPWAY_FIELDS(BackupSpec, every, keep, to, secret)
SLIPWAY_FIELDS(BackupConfig, spec, no_proxy, trusted, secret_stamp)
SLIPWAY_FIELDS(ControllerConfig, roster, issuing, etcd_client_port, tombstones, backup)
SLIPWAY_FIELDS(NodeConfig, cluster_id, node, controllers, apiserver_port, api_proxy_port, dns_address, dns_domain,
               links, images, sysctls, files, certificates, components, proxy, network, controller, blocks, virtual_ip,
               era, key_generation, certificate_serial, operators_authority)
SLIPWAY_FIELDS(Enrolment, cluster_id, node, operators_authority, certificate)
SLIPWAY_FIELDS(EtcdBootstrap, token, peer_urls, member)
SLIPWAY_FIELDS(EtcdChange, kind, member, peer)

SLIPWAY_FIELDS(ComponentStatus, name, version, state, pid, restarts, failures, detail)
SLIPWAY_FIELDS(NodeStatus, components, problems, boot_id)
SLIPWAY_FIELDS(NodeState, config, previous, drift, status, agent_version, agent_build, addresses, etcd_damage, features,
               size)
SLIPWAY_FIELDS(EtcdMember, id, name, learner, leader, healthy, peer)
SLIPWAY_FIELDS(ProbeResult, api, dns, service, components)
SLIPWAY_FIELDS(EtcdView, members, era)
SLIPWAY_FIELDS(EtcdSpace, size, in_use, quota, full)
SLIPWAY_FIELDS(Vitals, now, certificates, authorities, outdated, backends, reachable, etcd, has_etcd_data, last_backup,
               unshared_backups)

SLIPWAY_FIELDS(StoreCopy, cluster, keys, sealed_keys, specs, secrets, time, sealed_cloud, revocations, ssh_recipients)
SLIPWAY_FIELDS(BackupManifest, time, node, kind, revision, etcd_revision, snapshot_size, snapshot_sha256)
SLIPWAY_FIELDS(BackupEntry, file, where, size, cluster_id, era, time, node, kind)
SLIPWAY_FIELDS(BackupList, entries, problem, budget)
SLIPWAY_FIELDS(EtcdRestore, era, peer_urls, sha256, tool, salvaged)

SLIPWAY_STORED(Cluster)
SLIPWAY_STORED(ClusterKeys)
SLIPWAY_STORED(Access)
SLIPWAY_STORED(NodeConfig)
SLIPWAY_STORED(Enrolment)
SLIPWAY_STORED(EtcdBootstrap)
SLIPWAY_STORED(ProxyConfig)
SLIPWAY_STORED(StringMap)
SLIPWAY_STORED(Fence)
SLIPWAY_STORED(StoreCopy)
SLIPWAY_STORED(std::vector<Image>)
SLIPWAY_STORED(BackupManifest)
SLIPWAY_CODEC(NodeConfig)
SLIPWAY_CODEC(NodeState)
SLIPWAY_CODEC(EtcdChange)
SLIPWAY_CODEC(Fence)
SLIPWAY_CODEC(Cluster)
SLIPWAY_CODEC(RosterEntry)
SLIPWAY_CODEC(std::vector<RosterEntry>)
SLIPWAY_CODEC(AssetSet)
SLIPWAY_CODEC(std::vector<SecretFile>)
SLIPWAY_CODEC(CertificateProfile)
SLIPWAY_CODEC(Enrolment)
SLIPWAY_CODEC(EtcdBootstrap)
SLIPWAY_CODEC(NodeStatus)
SLIPWAY_CODEC(EtcdView)
SLIPWAY_CODEC(Vitals)
SLIPWAY_CODEC(ProbeResult)
SLIPWAY_CODEC(BackupEntry)
SLIPWAY_CODEC(BackupList)
SLIPWAY_CODEC(EtcdRestore)
SLIPWAY_CODEC(Strings)
SLIPWAY_CODEC(StringMap)

}  // namespace slipway
