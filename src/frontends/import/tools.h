// The importers, one file a tool. For this folder only.
#pragma once

#include "frontends/import/draft.h"

namespace slipway::importing {

struct Tool {
  std::string name;
  std::string title;
  std::string expects;  // for an error
  bool (*owns)(const spec::Node& document);
  void (*convert)(Draft& draft);
};

Tool kops_tool();
Tool talos_tool();
Tool promenade_tool();
Tool kubezero_tool();
Tool magnum_tool();
Tool kubeadm_tool();

// "KIND NAME", as far as it has them.
std::string label_of(const spec::Node& document);
// Reports a document that is not the tool's.
void leave_stranger(Draft& draft, const spec::NodePtr& document);

// The folders of the layers above an Airship site's own, if `folder` is one in a Pegleg repository.
Strings layers_above(const std::string& folder);

}  // namespace slipway::importing
