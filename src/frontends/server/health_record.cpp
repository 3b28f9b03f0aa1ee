#include "frontends/server/health_record.h"

#include "frontends/server/child.h"
#include "frontends/server/records.h"

namespace slipway::server {
namespace {

constexpr Duration kVerdictLifetime = 2min;

}  // namespace

Health HealthRecord::get() const {
  const std::scoped_lock lock(mutex_);
  Health health = health_;
  if (health.state == "healthy" && since(began_) > kVerdictLifetime) health.state = "unknown";
  return health;
}

app::StatusReport HealthRecord::judge(app::Workspace& workspace, Duration patience) {
  const SteadyClock::time_point began = SteadyClock::now();
  const std::string time = timestamp();
  try {
    app::StatusReport report = app::cluster_status(workspace, {.patience = patience, .shares_store = true});
    keep(report, began, time);
    return report;
  } catch (const std::exception& error) {
    const std::string cause = for_tenants(error);
    const care::Finding failure{.cause = "its health cannot be checked: " + cause, .stops_repairs = true};
    keep({.verdict = {{failure}}, .api_error = cause}, began, time);
    throw;
  }
}

void HealthRecord::keep(const app::StatusReport& report, SteadyClock::time_point began, const std::string& time) {
  const std::scoped_lock lock(mutex_);
  // A slow look must not replace one that began after it.
  if (began < began_) return;
  began_ = began;
  const bool is_healthy = report.verdict.is_healthy();
  health_.state = is_healthy ? "healthy" : "unhealthy";
  health_.verdict = std::make_shared<care::HealthVerdict>(report.verdict);
  health_.fault = is_healthy ? "" : report.verdict.findings.front().cause;
  health_.api = report.api_error.empty() ? "ok" : report.api_error;
  health_.ready.clear();
  for (const app::NodeReport& node : report.nodes) health_.ready[node.name] = node.ready;
  health_.judged = time;
  health_.checked = timestamp();
}

void HealthRecord::set_holds(Strings holds) {
  const std::scoped_lock lock(mutex_);
  health_.holds = std::move(holds);
  health_.checked = timestamp();
}

}  // namespace slipway::server
