// What the files that answer the agent's API share. For this folder only.
#pragma once

#include "adapters/protocol/api.h"
#include "base/error.h"
#include "node/agent/agent.h"

namespace slipway::agent {

using Body = const std::string&;

struct Handler {
  // `answer` returns a reply's JSON, or a whole response.
  template <typename Answer>
  Handler(protocol::Route served, Answer answer)
      : route(served), run([answer](Agent& agent, Body body) { return as_response(answer(agent, body)); }) {}

  protocol::Route route;
  std::function<http::Response(Agent&, Body)> run;

 private:
  static http::Response as_response(std::string body) { return {200, std::move(body)}; }
  static http::Response as_response(http::Response response) { return response; }
};

// For a handler with nothing to say.
template <void (*Work)(Agent&, Body)>
std::string silently(Agent& agent, Body body) {
  Work(agent, body);
  return "{}";
}

inline std::shared_ptr<const Runtime> configured(const Agent& agent) {
  auto runtime = agent.runtime();
  if (!runtime) throw Error(ErrorKind::unavailable, "{} is not configured", agent.enrolment().node);
  return runtime;
}

inline std::shared_ptr<const Runtime> controller(const Agent& agent) {
  auto runtime = configured(agent);
  if (!runtime->config().controller) throw Error(ErrorKind::invalid, "{} is not a controller", agent.enrolment().node);
  return runtime;
}

// In backup_service.cpp.
const std::vector<Handler>& backup_handlers();

}  // namespace slipway::agent
