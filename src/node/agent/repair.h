// What the agent's repairs share: whether they are paused, how often they look, and restarting a component.
#pragma once

#include <functional>

#include "base/background_tasks.h"

namespace slipway::agent {

// As the API last said, so that it holds while the API is down.
bool is_paused();
void set_paused(bool paused);

// Asks `find` every few seconds what is damaged, and calls `repair` if anything is and repairs are not paused. What
// is still damaged after that is the task's problem.
void keep_repaired(BackgroundTask& task, const std::function<Strings()>& find, const std::function<void()>& repair);

// The supervisor restarts the component when it next looks, and counts no failure.
void request_restart(const std::string& component);
// It changes with each request.
std::string restart_request(const std::string& component);

}  // namespace slipway::agent
