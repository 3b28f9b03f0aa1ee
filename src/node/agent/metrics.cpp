#include "node/agent/metrics.h"

#include "base/error.h"

namespace slipway::agent {
namespace {

using Series = std::map<std::string, int64_t>;

// Labels' values are Slipway's own names and DNS labels, so none needs an escape.
class Page {
 public:
  explicit Page(const NodeConfig& config)
      : common_(fmt::format(R"(cluster_id="{}",node="{}")", config.cluster_id, config.node.name)) {}

  void add(const std::string& name, const char* help, int64_t value) { add(name, help, "", {{"", value}}); }

  void add(const std::string& name, const char* help, const std::string& label, const Series& series) {
    text += fmt::format("# HELP slipway_{0} {1}\n# TYPE slipway_{0} {2}\n", name, help,
                        name.ends_with("_total") ? "counter" : "gauge");
    for (const auto& [key, value] : series) {
      text += fmt::format("slipway_{}{{{}{}}} {}\n", name, common_,
                          label.empty() ? "" : fmt::format(R"(,{}="{}")", label, key), value);
    }
  }

  std::string text;

 private:
  std::string common_;
};

}  // namespace

std::string metrics_text(const NodeConfig& config, const NodeStatus& status, const Vitals& vitals,
                         const std::optional<ProbeResult>& probe) {
  Page page(config);
  Series running;
  Series restarts;
  for (const ComponentStatus& component : status.components) {
    running[component.name] = component.state == ComponentState::running ? 1 : 0;
    restarts[component.name] = component.restarts;
  }
  page.add("component_running", "Whether the component runs.", "component", running);
  page.add("component_restarts_total", "Its restarts since the node booted.", "component", restarts);
  page.add("agent_problems", "How many of the agent's loops are failing.", std::ssize(status.problems));
  page.add("certificate_expiry_timestamp_seconds", "When the certificate expires.", "certificate", vitals.certificates);
  page.add("certificate_lifetime_seconds", "How long a new certificate lasts.",
           config.certificates.front().lifetime / 1s);
  page.add("authority_expiry_timestamp_seconds", "When the authority expires.", "authority", vitals.authorities);
  page.add("backends", "The servers behind the node's HAProxy.", "frontend", vitals.backends);
  page.add("backends_healthy", "Those of them that pass their checks.", "frontend", vitals.reachable);
  Series reached;
  if (probe) {
    reached["api"] = probe->api.empty() ? 1 : 0;
    reached["services"] = probe->dns.empty() && probe->service.empty() ? 1 : 0;
  }
  page.add("probe_success", "Whether the node's latest probe reached the API, or DNS and a Service.", "target",
           reached);
  if (config.controller) {
    page.add("backup_timestamp_seconds", "When this controller last kept a backup, or 0.", vitals.last_backup);
    page.add("backup_interval_seconds", "The time between scheduled backups, or 0.",
             config.controller->backup.spec.every / 1s);
  }
  if (vitals.etcd) {
    page.add("etcd_size_bytes", "The size of this member's database.", vitals.etcd->size);
    page.add("etcd_in_use_bytes", "What defragmenting would leave of it.", vitals.etcd->in_use);
    page.add("etcd_quota_bytes", "The size at which etcd refuses writes.", vitals.etcd->quota);
    page.add("etcd_full", "Whether it refuses them now.", vitals.etcd->full ? 1 : 0);
  }
  return page.text;
}

}  // namespace slipway::agent
