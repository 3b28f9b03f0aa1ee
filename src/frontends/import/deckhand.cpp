#include "frontends/import/deckhand.h"

#include <algorithm>

#include "base/error.h"
#include "frontends/import/deckhand_paths.h"

#include "core/spec/findings.h"

namespace slipway::importing {
namespace {

using Kind = spec::Node::Kind;
using spec::NodePtr;

constexpr size_t kLongestChain = 100;

struct Document : Rendered {
  Field metadata;
  int layer = -1;
  bool is_abstract = false;
  bool is_replacement = false;
  Document* parent = nullptr;
  Document* replaced_by = nullptr;
  enum class State { fresh, begun, done } state = State::fresh;

  std::string label() const { return spec::printable(schema + " " + name); }
};

// Certificates go with their keys, and would only make the spec long.
bool holds_secrets(const Document& document) {
  if (document.schema.starts_with("deckhand/"))
    return !is_one_of(document.kind(), {"deckhand/LayeringPolicy", "deckhand/DataSchema", "deckhand/PublicKey"});
  if (document.kind() == "promenade/EncryptionPolicy") return true;
  // These are stored encrypted for what is substituted into them.
  const bool is_setting = document.data->kind == Kind::map && is_one_of(split(document.schema, '/').front(),
                                                                        {"promenade", "armada", "drydock", "shipyard"});
  return !is_setting && (document.metadata["storagePolicy"].peek() == "encrypted" || document.is_secret);
}

NodePtr masked(Source& source, const spec::Node& node, const std::string& name, bool remembers) {
  source.spend();
  spec::Node copy = node;
  if (node.kind == Kind::scalar) {
    if (remembers) source.secrets.add(node.text);
    copy.text = marker_for(name);
    copy.quoted = true;
  }
  for (size_t i = 0; i < copy.items.size(); ++i)
    copy.items[i] = masked(source, *copy.items[i], fmt::format("{}-{}", name, i), false);
  for (spec::Entry& entry : copy.entries)
    entry.value = masked(source, *entry.value, name + "-" + entry.key, is_secret_name(entry.key));
  return spec::share(std::move(copy));
}

// A certificate and its key have one name.
std::string secret_name(const Document& document) {
  const std::string kind = split(document.kind(), '/').back();
  return document.name + (kind == "Passphrase"                ? ""
                          : kind == "CertificateAuthority"    ? "-ca"
                          : kind == "CertificateAuthorityKey" ? "-ca-key"
                          : kind == "Certificate"             ? "-cert"
                          : kind.ends_with("Key")             ? "-key"
                                                              : "");
}

Path path_of(const Field& field) {
  const auto path = parse_path(field.text());
  if (!field || !path) field.refuse("a path such as .values.images[0].tag is expected here");
  return *path;
}

class Renderer {
 public:
  explicit Renderer(Source& source) : source_(source) {
    for (const NodePtr& root : source.roots()) {
      if (is_airship_document(*root)) add(root);
    }
    find_layers();
    for (Document& document : documents_) find_parent(document);
    for (Document& document : documents_) {
      if (document.is_abstract || document.replaced_by != nullptr || document.schema.starts_with("deckhand/DataSchema"))
        continue;
      const auto [first, is_new] = concrete_.emplace(document.schema + " " + document.name, &document);
      if (!is_new)
        document.metadata.refuse(
            fmt::format("{} has this schema and name too; give one site at a time, or mark one `replacement: true`",
                        source_.place(first->second->metadata.node()->at)));
    }
  }

  std::vector<Rendered> render_all() {
    std::vector<Rendered> rendered;
    for (Document& document : documents_) {
      if (document.is_abstract || document.replaced_by != nullptr) continue;
      render(document);
      rendered.push_back(static_cast<const Rendered&>(document));
    }
    return rendered;
  }

 private:
  void add(const NodePtr& root) {
    Field whole = source_.open(
        root, spec::printable(root->text_of("schema") + " " + root->find("metadata")->value->text_of("name")));
    whole.take();
    // Pegleg wraps what it has encrypted.
    const bool is_wrapped = whole["schema"].peek().starts_with("pegleg/PeglegManagedDocument/");
    if (is_wrapped) whole = whole.at("data.managedDocument");
    Document& document = documents_.emplace_back();
    document.metadata = whole["metadata"];
    document.schema = whole["schema"].text();
    document.name = document.metadata["name"].text();
    if (document.name.empty()) source_.refuse(root->at, "the document has no metadata.name");
    document.data = whole["data"] ? whole["data"].node() : spec::share({Kind::map, root->at});
    document.is_abstract = document.metadata.at("layeringDefinition.abstract").is_true();
    document.is_replacement = document.metadata["replacement"].is_true();
    document.is_secret = is_wrapped;
    document.is_secret = holds_secrets(document);
    if (document.is_secret) document.data = masked(source_, *document.data, secret_name(document), true);
  }

  void find_layers() {
    const auto policy = std::ranges::find(documents_, "deckhand/LayeringPolicy", &Document::kind);
    // Without a policy, the order that every Airship site has.
    Strings order = {"global", "type", "site"};
    if (const NodePtr list = policy == documents_.end() ? nullptr : node_at(policy->data, {"layerOrder"})) {
      order.clear();
      for (const NodePtr& layer : list->items) order.push_back(layer->text);
    }
    for (Document& document : documents_) {
      const Field layer = document.metadata.at("layeringDefinition.layer");
      if (layer && !is_one_of(layer.text(), order))
        layer.refuse("the layering policy has only " + spec::printable(join(order, ", ")));
      if (layer) document.layer = static_cast<int>(std::ranges::find(order, layer.text()) - order.begin());
    }
  }

  // The document of the nearest layer above that has all the selector's labels.
  void find_parent(Document& child) {
    const Field selector = child.metadata.at("layeringDefinition.parentSelector");
    const std::vector<Field> wanted = selector.entries();
    const Document* rival = nullptr;
    for (Document& other : documents_) {
      if (wanted.empty()) break;
      source_.spend();
      if (other.layer < 0 || other.layer >= child.layer || other.schema != child.schema) continue;
      const auto has = [&](const Field& label) {
        const Field own = other.metadata["labels"][label.key()];
        return own && own.peek() == label.peek();
      };
      if (!std::ranges::all_of(wanted, has) || (child.parent != nullptr && child.parent->layer > other.layer)) continue;
      rival = child.parent != nullptr && child.parent->layer == other.layer ? child.parent : nullptr;
      child.parent = &other;
    }
    if (rival != nullptr)
      selector.refuse(fmt::format("it selects both {} and {}", rival->label(), child.parent->label()));
    if (!wanted.empty() && child.parent == nullptr)
      selector.report(Outcome::fill_in,
                      "no document has these labels, so it stands alone; is a layer's folder missing?");
    if (!child.is_replacement) return;
    if (child.parent == nullptr || child.parent->name != child.name)
      child.metadata["replacement"].refuse(
          "a replacement needs a parent with its own schema and name; is a layer's folder missing?");
    if (child.parent->is_replacement || child.parent->replaced_by != nullptr)
      child.metadata["replacement"].refuse("a document is replaced only once");
    child.parent->replaced_by = &child;
  }

  void render(Document& document) {
    if (document.state == Document::State::done) return;
    chain_.push_back(document.label());
    if (document.state == Document::State::begun) {
      chain_.erase(chain_.begin(), std::ranges::find(chain_, document.label()));
      document.metadata.refuse("substitutions go round in a cycle: " + join(chain_, " -> "));
    }
    if (chain_.size() > kLongestChain)
      document.metadata.refuse(fmt::format("more than {} documents depend on each other in a chain", kLongestChain));
    document.state = Document::State::begun;
    if (Document* parent = document.parent) {
      if (parent->replaced_by != nullptr && parent->replaced_by != &document) parent = parent->replaced_by;
      render(*parent);
      layer_over(*parent, document);
    }
    for (const Field& substitution : document.metadata["substitutions"].items()) substitute(document, substitution);
    document.state = Document::State::done;
    chain_.pop_back();
  }

  void layer_over(const Document& parent, Document& child) {
    const std::vector<Field> actions = child.metadata.at("layeringDefinition.actions").items();
    if (actions.empty()) return;
    NodePtr data = parent.data;
    for (const Field& action : actions) {
      const std::string method = action["method"].text();
      if (!is_one_of(method, {"merge", "replace", "delete"}) || !action["path"])
        action.refuse("an action has a path, and the method merge, replace or delete");
      Path path = path_of(action["path"]);
      if (!path.empty() && path.front() == Path::value_type("data")) path.erase(path.begin());
      const NodePtr own = node_at(method == "delete" ? data : child.data, path);
      if (!own)
        action["path"].refuse(
            fmt::format("{} has nothing there to {}", method == "delete" ? "the parent" : "the document", method));
      data = with_node(source_, data, path,
                       method == "delete"  ? nullptr
                       : method == "merge" ? merged(source_, node_at(data, path), own)
                                           : own);
    }
    child.data = data;
  }

  NodePtr value_of(const Field& from) {
    const auto found = concrete_.find(from["schema"].text() + " " + from["name"].text());
    if (found == concrete_.end()) {
      // Keys and passphrases are often made only when a site is deployed.
      const Document absent{{from["schema"].text(), from["name"].text(), spec::share({})}};
      if (absent.schema.starts_with("deckhand/"))
        return spec::share({Kind::scalar, from.node()->at, marker_for(secret_name(absent)), true});
      from.refuse(fmt::format("there is no document {}; is a layer's folder missing?", absent.label()));
    }
    Document& origin = *found->second;
    render(origin);
    NodePtr value = origin.data->kind == Kind::map ? node_at(origin.data, path_of(from["path"])) : origin.data;
    if (!value) from.refuse(fmt::format("{} has nothing at that path", origin.label()));
    if (!from["pattern"]) return value;
    if (value->kind != Kind::scalar) from["pattern"].refuse("a pattern needs text, and the source is a map or a list");
    const Strings secrets = split_at_markers(value->text);
    const int group = from["match_group"].number().value_or(0);
    const std::string part = secrets.size() > 1 ? marker_for(fmt::format("{}-part-{}", secrets[1], group))
                                                : with_context(source_.place(from.node()->at), [&] {
                                                    return matched_part(value->text, from["pattern"].text(), group);
                                                  });
    return spec::share({Kind::scalar, value->at, part, true});
  }

  void substitute(Document& document, const Field& substitution) {
    const Field targets = substitution["dest"];
    if (!substitution.at("src.path") || !targets)
      substitution.refuse("a substitution needs src, with a schema, name and path, and dest");
    const NodePtr value = value_of(substitution["src"]);
    for (const Field& target : targets.is_list() ? targets.items() : std::vector{targets}) {
      if (!target["path"]) target.refuse("it needs a path");
      const Path path = path_of(target["path"]);
      NodePtr result = value;
      if (const Field pattern = target["pattern"]) {
        const NodePtr old = node_at(document.data, path);
        const Field depth = target.at("recurse.depth");
        if (!old || (old->kind != Kind::scalar && !target["recurse"]))
          pattern.refuse("the document has no text at that path");
        if (value->kind != Kind::scalar)
          pattern.refuse("a pattern is replaced by text, and the source is a map or a list");
        result = with_context(source_.place(pattern.node()->at), [&] {
          return with_pattern_replaced(
              source_, old, pattern.text(), value->text,
              static_cast<int>(std::clamp<int64_t>(parse_integer(depth.text()).value_or(-1), -1, 64)));
        });
      }
      document.data = with_node(source_, document.data, path, result);
    }
  }

  Source& source_;
  std::deque<Document> documents_;
  std::map<std::string, Document*> concrete_;
  Strings chain_;
};

}  // namespace

bool is_airship_document(const spec::Node& document) {
  return std::ranges::count(document.text_of("schema"), '/') == 2 && document.find("metadata") != nullptr;
}

std::vector<Rendered> render_documents(Source& source) { return Renderer(source).render_all(); }

}  // namespace slipway::importing
