// Runs OpenTofu, or Terraform, on one cloud's module.
#pragma once

#include "adapters/os/process.h"
#include "base/json_fwd.h"
#include "core/model/cloud_spec.h"

namespace slipway::cloud {

// In a folder that it runs in.
constexpr const char* kStateFile = "terraform.tfstate";
constexpr const char* kVariablesFile = "terraform.tfvars.json";
constexpr const char* kPlanFile = "plan";

// `module` is a folder of clouds/, such as "aws" or "aws/find".
void write_module(const std::string& module, const os::Path& folder);

class Tofu {
 public:
  // Providers are kept under `home`.
  Tofu(const CloudSpec& cloud, os::Path program, const os::Path& home);

  // Makes `folder` ready to run the cloud's module, or the one below it that `part` names.
  void set_up(const os::Path& folder, const std::string& part = "");

  // It is given the events that are new, several times a second. If it throws, the run is interrupted.
  using Watch = std::function<void(const std::vector<Json>&)>;
  // A command that takes -json. Returns its events, or throws with its errors. If this process dies, the run is
  // interrupted, and ends in order.
  std::vector<Json> run(const os::Path& folder, Strings arguments, const Watch& watch = {}) const;
  // Any other command. Returns what it printed.
  std::string ask(const os::Path& folder, const Strings& arguments) const;

  // Waits for a run that has outlived its caller, and returns its events.
  static std::vector<Json> outlast(const os::Path& folder);

 private:
  os::Command command(const os::Path& folder, const Strings& arguments) const;
  void install_provider();

  const CloudSpec cloud_;
  const os::Path program_;
  os::Path provider_;
  bool has_provider_ = false;
};

}  // namespace slipway::cloud
