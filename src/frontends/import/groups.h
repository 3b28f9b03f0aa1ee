// Node groups. A `group` is the place of one in the draft.
#pragma once

#include "frontends/import/draft.h"

namespace slipway::importing {

std::string add_group(Draft& draft, bool is_controller, const Field& from = {});

void add_label(Draft& draft, const std::string& group, const std::string& key, const std::string& value,
               const Field& from);
// As kubectl writes one: KEY=VALUE:EFFECT.
void add_taint(Draft& draft, const std::string& group, const std::string& text, const Field& from);
void add_file(Draft& draft, const std::string& group, const std::string& path, const std::string& content,
              std::optional<int> mode, const Field& from);
void add_host_alias(Draft& draft, const std::string& group, const Field& address, const Field& names);

// One machine of a source that lists them, with a group of its own so far.
struct Machine {
  std::string group;
  std::string name;  // may be empty, as may its addresses
  std::string address;
  std::string node_address;
  Field from;
};

// Makes SSH hosts of them if they have addresses, and otherwise local machines. Those that are alike share a group.
void place_machines(Draft& draft, std::vector<Machine> machines);
// For counted groups: joins the controllers' that are alike, and brings their number to 1, 3 or 5.
void settle_controllers(Draft& draft);
void ask_for_machines(Draft& draft);
// The provider's section, with a placeholder for each thing that it needs and lacks.
void settle_cloud(Draft& draft, const std::string& cloud);

}  // namespace slipway::importing
