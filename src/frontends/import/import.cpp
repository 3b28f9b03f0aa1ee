#include "frontends/import/import.h"

#include <algorithm>

#include "base/error.h"
#include "core/spec/findings.h"
#include "frontends/import/tools.h"

namespace slipway::importing {
namespace {

const std::vector<Tool>& tools() {
  static const std::vector<Tool> all = {kops_tool(),     talos_tool(),  promenade_tool(),
                                        kubezero_tool(), magnum_tool(), kubeadm_tool()};
  return all;
}

bool has_any(const Source& source, const Tool& tool) {
  return std::ranges::any_of(source.roots(), [&](const spec::NodePtr& root) { return tool.owns(*root); });
}

[[noreturn]] void refuse_strangers(const Source& source, const Tool& wanted) {
  for (const spec::NodePtr& root : source.roots()) {
    const std::string where = source.file(root->at).name;
    if (root->text_of("apiVersion").starts_with("slipway/"))
      throw Error(ErrorKind::invalid, "{} is a Slipway spec already", where).next("run `slipway validate -f` on it");
    for (const Tool& other : tools()) {
      if (!other.owns(*root)) continue;
      throw Error(ErrorKind::invalid, "{} is a file of {}, and not of {}", where, other.title, wanted.title)
          .next(fmt::format("run `slipway import {}`", other.name));
    }
  }
  const spec::Node& first = *source.roots().front();
  const std::string kind = first.text_of("kind");
  throw Error(ErrorKind::invalid, "{} is not a file of {}{}", source.file(first.at).name, wanted.title,
              kind.empty() ? "" : ": it has kind " + spec::in_quotes(kind))
      .next("give " + wanted.expects);
}

}  // namespace

std::string_view outcome_name(Outcome outcome) {
  return std::array{"fill-in", "chosen", "changed", "left-out"}.at(static_cast<size_t>(outcome));
}

Strings tool_names() {
  Strings names;
  for (const Tool& tool : tools()) names.push_back(tool.name);
  return names;
}

std::string label_of(const spec::Node& document) {
  const spec::Entry* metadata = document.find("metadata");
  const std::string name = (metadata != nullptr ? *metadata->value : document).text_of("name");
  return std::string(trim(spec::printable(document.text_of("kind") + document.text_of("schema") + " " + name)));
}

void leave_stranger(Draft& draft, const spec::NodePtr& document) {
  const std::string label = label_of(*document);
  draft.source.open(document, label.empty() ? "a document" : label)
      .leave("it is no part of this tool's description of a cluster");
}

Imported convert(const std::string& name, const std::vector<spec::Source>& files) {
  const auto tool = std::ranges::find(tools(), name, &Tool::name);
  if (tool == tools().end())
    throw Error(ErrorKind::invalid, "unknown tool {}; {}", spec::in_quotes(name), spec::suggest(name, tool_names()));
  for (const bool may_be_untested : {true, false}) {
    Source source(files);
    if (!has_any(source, *tool)) refuse_strangers(source, *tool);
    Draft draft(source);
    draft.may_be_untested = may_be_untested;
    tool->convert(draft);
    source.leave_rest("Slipway has no such setting");
    try {
      return finish(draft, tool->title);
    } catch (const Error&) {
      if (draft.version.minor <= kDefaultKubernetes.minor) throw;
    }
  }
  throw Error(ErrorKind::failed, "no release of Kubernetes suits");
}

}  // namespace slipway::importing
