// From a draft to a spec that validates. The spec's own checks are the judge, so no importer repeats their rules.
#include <algorithm>

#include "adapters/addons/catalog.h"
#include "adapters/addons/trees.h"
#include "base/error.h"
#include "frontends/import/draft.h"
#include "frontends/import/printer.h"

namespace slipway::importing {
namespace {

// Each round hears of up to 50 findings.
constexpr int kMostRounds = 40;
constexpr const char* kListing = "draft";

void put_in_order(Json& object, const std::string& keys) {
  Json ordered = Json::object();
  for (const std::string& key : words(keys)) {
    if (object.contains(key)) ordered[key] = std::move(object[key]);
    object.erase(key);
  }
  ordered.update(object);
  object = std::move(ordered);
}

Json document_of(Draft& draft) {
  put_in_order(draft.spec,
               "kubernetes provider api discovery network dns etcd containerd apiServer controllerManager scheduler "
               "kubelet kubeProxy security assets registries trustedCAs httpProxy exposeMetrics rollout backup "
               "nodeGroups addons");
  for (size_t i = 0; i < draft.get("/nodeGroups").size(); ++i)
    put_in_order(draft.spec["nodeGroups"][i], "name role count autoscale hosts zones machine");
  return {
      {"apiVersion", "slipway/v1"}, {"kind", "Cluster"}, {"metadata", {{"name", draft.name}}}, {"spec", draft.spec}};
}

// JSON with one value a line, so that a finding's line tells its place.
struct Listing {
  Listing(const Json& document, const std::set<std::string>& omitted) : dropped(omitted) { add(document, "", "", ""); }

  void add(const Json& value, const std::string& place, const std::string& printed, const std::string& head) {
    lines.push_back(place);
    moved[place] = printed;
    text += head + (value.is_object() ? "{" : value.is_array() ? "[" : compact(value)) + "\n";
    if (!value.is_structured()) return;
    size_t kept = 0;
    for (const auto& [key, part] : value.items()) {
      const std::string inner = place + step(key);
      if (inner.starts_with("/spec/") && dropped.contains(inner.substr(5))) continue;
      add(part, inner, printed + step(value.is_array() ? std::to_string(kept) : key),
          (kept > 0 ? "," : "") + (value.is_array() ? "" : compact(key) + ":"));
      ++kept;
    }
    text.back() = value.is_object() ? '}' : ']';
    text += "\n";
  }

  const std::set<std::string>& dropped;
  std::string text;
  Strings lines;
  StringMap moved;  // where each place is once the dropped ones are gone
};

Spec load(const std::string& bytes) {
  const auto no_file = [](const std::string& path) -> std::string {
    throw Error(ErrorKind::invalid, "{} is a file of another machine", path);
  };
  return spec::load({{kListing, "/", bytes}}, no_file, addons::digest_of_tree);
}

// A spec without it would describe other machines than the source does.
bool is_vital(const std::string& place) {
  const Strings keys = split(place, '/');
  const auto key = [&](size_t index) { return index < keys.size() ? keys[index] : ""; };
  if (key(1) == "nodeGroups") return is_one_of(key(3), {"", "name", "role", "count", "hosts", "autoscale"});
  if (key(1) == "provider") return is_one_of(key(3), {"", "region", "zones", "project", "access"});
  return place.empty() || place == "/kubernetes" || place == "/kubernetes/version";
}

void drop(Draft& draft, const Listing& listing, const std::string& finding) {
  const Strings parts = split(finding, ':');
  const auto line = parts.size() > 3 && parts[0] == kListing ? parse_integer(parts[1]) : std::nullopt;
  if (!line) throw Error(ErrorKind::invalid, "{}", finding);
  const std::string problem(trim(join(Strings(parts.begin() + 3, parts.end()), ":")));
  if (problem.ends_with("mend those above first") || problem.ends_with("mend the other findings first")) return;
  const std::string& whole = listing.lines.at(std::min<size_t>(*line, listing.lines.size()) - 1);
  const std::string place = whole.starts_with("/spec/") ? whole.substr(5) : "";
  const Field from = place.empty() ? Field() : draft.origin_of(place);
  if (is_vital(place)) from.refuse("this gives no valid spec: " + draft.source.secrets.masked(problem));
  const auto inside = draft.dropped.lower_bound(place + "/");
  const bool is_sequel =
      inside != draft.dropped.end() && inside->starts_with(place + "/") && contains(problem, "is required");
  if (draft.dropped.insert(place).second && !is_sequel) draft.ask("it is left out, since " + problem, "", from);
  // And so is what that leaves empty.
  for (std::string outer = place.substr(0, place.rfind('/')); !is_vital(outer); outer.erase(outer.rfind('/'))) {
    for (const auto& [key, part] : draft.get(outer).items()) {
      if (!draft.dropped.contains(outer + step(key))) return;
    }
    draft.dropped.insert(outer);
  }
}

Listing settle(Draft& draft, const Json& document) {
  for (int round = 0; round < kMostRounds; ++round) {
    Listing listing(document, draft.dropped);
    if (listing.text.size() > spec::kMaxFileSize)
      throw Error(ErrorKind::invalid, "the spec would be larger than the limit of 1 MiB").next("import fewer add-ons");
    try {
      load(listing.text);
      return listing;
    } catch (const Error& error) {
      for (const std::string& finding : split(error.what(), '\n')) drop(draft, listing, finding);
    }
  }
  throw Error(ErrorKind::invalid, "too many of the values are not valid for these to be the right files");
}

std::string labelled(Outcome outcome, const std::string& text) {
  return (outcome == Outcome::fill_in ? "FILL IN: " : "Chosen: ") + text;
}

// What there is to say that has no place further down.
std::string header(const Draft& draft, const std::string& origin, const std::set<std::string>& placed) {
  std::string text = comment_lines(
      fmt::format("Imported from {}. It describes a new cluster, and takes over no running one.", origin));
  std::vector<std::pair<const Note*, Strings>> topics;
  for (const Note& note : draft.source.notes()) {
    if (note.outcome > Outcome::chosen || placed.contains(note.reason)) continue;
    auto topic = std::ranges::find_if(topics, [&](const auto& one) { return one.first->reason == note.reason; });
    if (topic == topics.end()) topic = topics.insert(topic, {&note, {}});
    if (!note.field.empty() && !is_one_of(note.field, topic->second)) topic->second.push_back(note.field);
  }
  std::ranges::stable_sort(topics, {}, [](const auto& topic) { return topic.first->outcome; });
  for (const auto& [note, fields] : topics) {
    const std::string subject =
        fields.size() > 3 ? fmt::format("{} and {} more", fields.front(), fields.size() - 1) : join(fields, ", ");
    text += comment_lines(
        draft.source.secrets.masked(labelled(note->outcome, (subject.empty() ? "" : subject + ": ") + note->reason)));
  }
  return text;
}

}  // namespace

Imported finish(Draft& draft, const std::string& origin) {
  const Listing listing = settle(draft, document_of(draft));
  const Secrets& secrets = draft.source.secrets;
  if (!draft.needed_secrets.empty())
    draft.ask("store these with `slipway secret set NAME`: " +
              join({draft.needed_secrets.begin(), draft.needed_secrets.end()}, ", "));
  std::multimap<std::string, std::string> comments;
  std::set<std::string> placed;
  std::set<std::string> written;
  for (const Remark& remark : draft.remarks) {
    const auto place = listing.moved.find("/spec" + remark.place);
    if (place == listing.moved.end() || !written.insert(remark.place + remark.text).second) continue;
    comments.emplace(place->second, secrets.masked(labelled(remark.outcome, remark.text)));
    placed.insert(remark.text);
  }
  const Json document = parse_json(listing.text);
  Imported made{header(draft, origin, placed) + commented_yaml(document, comments), compact(document),
                draft.source.notes()};
  with_context("the spec that this gives", [&] {
    Strings warnings;
    addons::expand_addons(load(made.yaml), warnings);
  });
  for (Note& note : made.report) {
    note.reason = secrets.masked(note.reason);
    note.field = secrets.masked(note.field);
  }
  std::ranges::stable_sort(made.report, {}, &Note::outcome);
  return made;
}

}  // namespace slipway::importing
