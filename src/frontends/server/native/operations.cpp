// /api/v1/operations.
#include "base/error.h"
#include "frontends/server/native/views.h"

namespace slipway::server {
namespace {

constexpr Duration kLongestStream = 1h;
constexpr Duration kLongestSilence = 15s;

OperationLog named_operation(const Call& call) {
  auto logged = call.service.runner.find(call.parts.at("operation"));
  if (!logged || !call.caller.sees(logged->project)) throw http::Refusal(404, "there is no such operation");
  return std::move(*logged);
}

Json whole(const OperationLog& logged) {
  Json json = operation_json(logged.operation, logged.cluster_id, logged.cluster_name);
  if (logged.operation.state == state::kSucceeded && logged.operation.kind == kind::kBackup)
    json["result"] = parse_json(logged.result);
  return json;
}

http::Response show(Call& call) { return reply(whole(named_operation(call))); }

http::Response of_cluster(Call& call) {
  const EntryPtr entry = call.cluster();
  Json list = Json::array();
  const std::vector<Operation>& all = entry->tenancy.operations;
  for (auto each = all.rbegin(); each != all.rend(); ++each)
    list.push_back(operation_json(*each, entry->tenancy.id, entry->tenancy.name));
  return reply({{"operations", list}});
}

http::Response events(Call& call) {
  const auto source = [&service = call.service, id = named_operation(call).operation.id,
                       after = call.asked_number("after", 0, 0, 1'000'000)](const http::BodySink& sink) {
    size_t sent = after;
    SteadyClock::time_point spoke = SteadyClock::now();
    for (const Deadline end(kLongestStream, service.stop); !end.passed();
         sleep_for(service.root.bucket() ? 1s : 200ms, service.stop)) {
      const auto logged = service.runner.find(id);
      if (!logged) return;
      std::string lines;
      for (; sent < logged->events.size(); ++sent) {
        const Event& event = logged->events[sent];
        lines += compact({{"number", sent + 1},
                          {"time", event.time},
                          {"level", event.level},
                          {"subject", event.subject == logged->cluster ? logged->cluster_name : event.subject},
                          {"text", event.text}}) +
                 "\n";
      }
      if (!logged->operation.is_active()) return sink(lines + compact({{"operation", whole(*logged)}}) + "\n");
      // An empty line shows whether the client is still there.
      if (lines.empty() && since(spoke) > kLongestSilence) lines = "\n";
      if (!lines.empty()) sink(lines), spoke = SteadyClock::now();
    }
  };
  return {.source = source, .size = -1, .content_type = "application/x-ndjson"};
}

}  // namespace

Json operation_json(const Operation& operation, const std::string& cluster_id, const std::string& cluster_name) {
  return {{"id", operation.id},
          {"kind", operation.kind},
          {"state", operation.state},
          {"cluster", {{"id", cluster_id}, {"name", cluster_name}}},
          {"who", operation.who},
          {"reason", operation.reason},
          {"created", operation.created},
          {"ended", or_null(operation.ended)},
          {"error", or_null(operation.error)},
          {"next", or_null(operation.next)}};
}

http::Response accepted(const OperationLog& logged) {
  http::Response response = reply(whole(logged), 202);
  response.headers["Location"] = "/api/v1/operations/" + logged.operation.id;
  return response;
}

Routes operation_routes() {
  return {{"GET", "/api/v1/clusters/{cluster}/operations", Need::reader, of_cluster},
          {"GET", "/api/v1/operations/{operation}", Need::reader, show},
          {"GET", "/api/v1/operations/{operation}/events", Need::reader, events}};
}

}  // namespace slipway::server
