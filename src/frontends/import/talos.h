// One Talos machine's config. For talos.cpp and talos_machine.cpp.
#pragma once

#include "frontends/import/groups.h"

namespace slipway::importing {

constexpr const char* kNoSystem = "it sets up Talos itself, and Slipway manages no operating system";
constexpr const char* kNoPod = "it is a process of the host here, and no pod";
constexpr const char* kOwnDiscovery = "nodes find each other and the API by Slipway's roster and their own HAProxy";

struct TalosConfig {
  Field main;  // the v1alpha1 document
  std::vector<Field> parts;
  std::string address;  // if it was read from a running machine

  std::vector<Field> all(const std::string& kind) const;
  Field one(const std::string& kind) const;
  // A key of the document of that kind, or else a path of the main one.
  Field find(const std::string& path, const std::string& kind, const std::string& key) const;
  // The items at a path of the main document, and then the documents of that kind.
  std::vector<Field> list(const std::string& path, const std::string& kind) const;
  bool is_controller() const;
};

Machine talos_machine(Draft& draft, const TalosConfig& config);
void talos_registries(Draft& draft, const TalosConfig& config);

}  // namespace slipway::importing
