// A cluster's add-ons, for commands.
#pragma once

#include "adapters/addons/catalog.h"
#include "adapters/addons/records.h"
#include "app/workspace/workspace.h"

namespace slipway::app {

std::unique_ptr<ports::Addons> new_addon_manager(Workspace& workspace);

// The cluster need not exist.
std::vector<Json> render_addon(Workspace& workspace, const Spec& spec, const std::string& name, bool with_secrets);

// An observer may read it.
addons::Overview addon_overview(Workspace& workspace);
Strings addon_warnings(const addons::Overview& overview);

// They take no lock, so that they work while an apply is stuck.
void pause_repairs(Workspace& workspace, const std::string& message);
void resume_repairs(Workspace& workspace);

}  // namespace slipway::app
