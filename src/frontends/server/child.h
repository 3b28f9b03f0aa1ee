// Running `slipway operate` for one order. A process of its own keeps one cluster's proxy, signals and crashes from
// another's.
#pragma once

#include "adapters/os/process.h"
#include "adapters/store/location.h"
#include "frontends/server/records.h"

namespace slipway::server {

struct Report {
  int code = 0;        // as a command's
  std::string result;  // JSON
  std::string error;
  std::string next;
  Strings failed_nodes;
};

// It is killed when this ends, or the thread that made it does.
class Child {
 public:
  Child(const store::Location& root, const Order& order);
  Child(const Child&) = delete;
  ~Child();

  // Adds what it has said to `events`. Returns its report once it has ended.
  std::optional<Report> wait(Duration limit, std::vector<Event>& events);
  // At its next safe point; or when it has been asked for long enough, at once.
  void stop();

 private:
  void take_line(const std::string& line, std::vector<Event>& events);

  os::Fd output_ = os::memory_file("");
  os::Fd said_;
  std::string rest_;
  std::optional<os::Process> process_;
  std::optional<Deadline> grace_;
  Report report_;
};

// Its message, less anything about other clusters.
std::string for_tenants(const std::exception& failure);

}  // namespace slipway::server
