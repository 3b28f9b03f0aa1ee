#include "frontends/import/source.h"

#include <algorithm>

#include "base/error.h"
#include "core/spec/document.h"

namespace slipway::importing {
namespace {

using Kind = spec::Node::Kind;
using spec::NodePtr;

// A large Airship site needs a tenth of this.
constexpr size_t kMostWork = 5'000'000;

NodePtr moved_to(Source& source, const spec::Node& node, spec::Position at) {
  source.spend();
  spec::Node copy = node;
  copy.at = at;
  for (NodePtr& item : copy.items) item = moved_to(source, *item, at);
  for (spec::Entry& entry : copy.entries) entry = {entry.key, at, moved_to(source, *entry.value, at), entry.repeated};
  return spec::share(std::move(copy));
}

}  // namespace

Source::Source(const std::vector<spec::Source>& files) : files_(files) {
  Strings names;
  for (const spec::Source& file : files) names.push_back(file.name);
  spec::Findings findings(std::move(names));
  for (size_t i = 0; i < files.size(); ++i) {
    for (const NodePtr& root : spec::read_documents(files[i].bytes, static_cast<int>(i), findings))
      collect(root, roots_);
  }
  findings.throw_if_any();
  if (roots_.empty())
    throw Error(ErrorKind::invalid, "{} empty", files.size() == 1 ? files.front().name + " is" : "the files are all");
}

void Source::collect(const NodePtr& root, std::vector<NodePtr>& into) {
  spend();
  const spec::Entry* items = root->text_of("kind").ends_with("List") ? root->find("items") : nullptr;
  if (root->kind == Kind::list || items != nullptr) {
    for (const NodePtr& item : (items != nullptr ? items->value : root)->items) collect(item, into);
  } else if (root->kind == Kind::map) {
    into.push_back(root);
  } else if (root->text.starts_with("+--")) {
    refuse(root->at, "this is a table; print it again with -f yaml or -f json");
  } else if (root->kind == Kind::scalar) {
    refuse(root->at, "this is text, and not a YAML or JSON map of fields; is it the right file?");
  }
}

std::vector<NodePtr> Source::roots_in(const spec::Node& text) {
  spend(text.text.size() / 16);
  spec::Findings findings({place(text.at) + ": in its text"});
  std::vector<NodePtr> roots;
  for (const NodePtr& root : spec::read_documents(text.text, 0, findings))
    collect(moved_to(*this, *root, text.at), roots);
  findings.throw_if_any();
  return roots;
}

Field Source::open(const NodePtr& root, const std::string& label) {
  return opened_.emplace_back(*this, root, seen_.emplace_back(), root->at, label.empty() ? "" : label + " ");
}

std::string Source::place(spec::Position at) const { return fmt::format("{}:{}", file(at).name, at.line); }

void Source::refuse(spec::Position at, std::string_view problem) const {
  throw Error(ErrorKind::invalid, "{}: {}", place(at), secrets.masked(std::string(problem)));
}

void Source::spend(size_t work) {
  spent_ += work;
  if (spent_ > kMostWork)
    throw Error(ErrorKind::invalid, "with aliases and substitutions expanded, the files are too large to import");
}

void Source::note(Outcome outcome, const std::string& reason, std::optional<spec::Position> at,
                  const std::string& field) {
  spend(10);
  Note made{outcome, reason, at ? file(*at).name : "", at ? at->line : 0, std::string(trim(field))};
  if (noted_.insert(fmt::format("{}\n{}\n{}\n{}", reason, made.file, made.line, field)).second)
    notes_.push_back(std::move(made));
}

void Source::leave_rest(const std::string& why) {
  for (const Field& document : opened_) document.leave_rest(why);
}

NodePtr merged(Source& source, const NodePtr& base, const NodePtr& over) {
  if (!base || base->kind != Kind::map || over->kind != Kind::map) return over;
  source.spend(1 + base->entries.size() * (1 + over->entries.size() / 16));
  spec::Node result = *base;
  for (const spec::Entry& entry : over->entries) {
    const auto known = std::ranges::find(result.entries, entry.key, &spec::Entry::key);
    if (known == result.entries.end()) {
      result.entries.push_back(entry);
    } else {
      *known = {entry.key, entry.at, merged(source, known->value, entry.value), entry.repeated};
    }
  }
  return spec::share(std::move(result));
}

}  // namespace slipway::importing
