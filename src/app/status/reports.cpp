#include "app/status/reports.h"

#include "base/error.h"
#include "base/json.h"

namespace slipway::app {
namespace {

// "20261225T170000Z" gives "2026-12-25T17:00:00Z".
std::string readable(const std::string& time) {
  if (time.size() != 16) return time;
  return fmt::format("{}-{}-{}:{}:{}", time.substr(0, 4), time.substr(4, 2), time.substr(6, 5), time.substr(11, 2),
                     time.substr(13));
}

}  // namespace

std::string taint_text(const Taint& taint) {
  return fmt::format("{}{}:{}", taint.key, taint.value.empty() ? "" : "=" + taint.value, taint.effect);
}

Json findings_json(const care::HealthVerdict& verdict) {
  const auto unless_empty = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json findings = Json::array();
  for (const care::Finding& finding : verdict.findings) {
    findings.push_back({{"severity", finding.is_fault() ? "fault" : "notice"},
                        {"subject", care::subject_name(finding.subject)},
                        {"node", unless_empty(finding.node)},
                        {"cause", finding.cause},
                        {"command", unless_empty(finding.remedy.command)},
                        {"message", finding.text()}});
  }
  return findings;
}

Json status_json(const StatusReport& report) {
  Json nodes = Json::array();
  for (const NodeReport& node : report.nodes) {
    Json components = Json::array();
    for (const ComponentStatus& part : node.components) {
      components.push_back({{"name", part.name},
                            {"version", part.version},
                            {"state", state_name(part.state)},
                            {"restarts", part.restarts},
                            {"pid", part.pid},
                            {"detail", part.detail}});
    }
    Strings taints;
    for (const Taint& taint : node.taints) taints.push_back(taint_text(taint));
    nodes.push_back({{"name", node.name},
                     {"group", node.group},
                     {"role", role_name(node.role)},
                     {"address", node.address},
                     {"running", node.running},
                     {"ready", node.ready},
                     {"cordoned", node.cordoned},
                     {"taints", taints},
                     {"components", components}});
  }
  Json members = Json::array();
  for (const EtcdMember& member : report.etcd) {
    members.push_back({{"name", member.name},
                       {"id", member.id},
                       {"learner", member.learner},
                       {"leader", member.leader},
                       {"healthy", member.healthy}});
  }
  Strings warnings;
  for (const care::Finding& finding : report.verdict.findings) warnings.push_back(finding.text());
  return {{"name", report.name},
          {"revision", report.revision},
          {"api", report.api},
          {"healthy", report.verdict.is_healthy()},
          {"warnings", warnings},
          {"findings", findings_json(report.verdict)},
          {"lockHolder", report.lock_holder ? Json(*report.lock_holder) : Json()},
          {"nodes", nodes},
          {"etcd", {{"members", members}}},
          {"lastBackup", report.last_backup ? Json(short_timestamp(*report.last_backup)) : Json()},
          {"paused", report.paused}};
}

Json backup_json(const BackupEntry& entry) {
  return {{"id", entry.id()},   {"time", readable(entry.time)}, {"kind", entry.kind},
          {"node", entry.node}, {"size", entry.size},           {"location", entry.where}};
}

}  // namespace slipway::app
