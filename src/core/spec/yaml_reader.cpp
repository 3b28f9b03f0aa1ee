// The only user of yaml-cpp in this layer. It takes the parser's events, so that limits hold before anything is built.
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/node/node.h>  // unused, but clang-tidy takes an undefined YAML::Node for a slip for ours
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>

#include "base/yaml.h"
#include "core/spec/decode.h"
#include "core/spec/document.h"
#include "core/spec/tree_builder.h"

namespace slipway::spec {
namespace {

using Kind = Node::Kind;

constexpr std::string_view kStandardTag = "tag:yaml.org,2002:";

// yaml-cpp gives the escapes \_ and \N as one byte of Latin-1.
std::string with_latin1_widened(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    size_t length = character_length(text);
    if (length == 0) {
      result += '\xc2';
      length = 1;
    }
    result += text.substr(0, length);
    text.remove_prefix(length);
  }
  return result;
}

// yaml-cpp lets such a scalar run silently to the end of the file.
bool lacks_closing_quote(std::string_view rest) {
  while (rest.starts_with('&') || rest.starts_with('!')) rest = trim(rest.substr(rest.find_first_of(" \t\n")));
  if (!rest.starts_with('"') && !rest.starts_with('\'')) return false;
  const char quote = rest[0];
  for (size_t i = 1; i < rest.size(); ++i) {
    if (rest.substr(i).starts_with(quote == '"' ? "\\" : "''")) {
      ++i;
    } else if (rest[i] == quote) {
      return false;
    }
  }
  return true;
}

std::string_view advice_for(std::string_view problem) {
  if (contains(problem, "anchor") || contains(problem, "alias")) {
    return "define &NAME before *NAME, and quote text that starts with * or &";
  }
  if (contains(problem, "escape") || contains(problem, "unicode") || contains(problem, "hex")) {
    return "use single quotes around text with backslashes, and write other characters as they are";
  }
  if (contains(problem, "flow")) return "check the brackets and commas before this";
  return "check the indentation and quotes up to here, and quote text that holds \": \" or starts with a symbol";
}

class Events : public YAML::EventHandler {
 public:
  Events(std::string_view text, int source, Findings& findings, bool is_stream)
      : text_(text), source_(source), findings_(findings), is_stream_(is_stream) {}

  const std::vector<NodePtr>& roots() const { return roots_; }
  Position at(const YAML::Mark& mark) const {
    return {source_, std::max(mark.line, 0) + 1, std::max(mark.column, 0) + 1};
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // On a stray comma, yaml-cpp yields empty documents for ever.
    if (mark.pos == document_.pos) throw Finding{at(mark), "malformed YAML: this belongs to no value; remove it"};
    follows_end_ = contains(from(document_).substr(0, mark.pos - document_.pos), "\n...");
    document_ = mark;
    has_content_ = false;
    builder_.emplace(findings_, is_stream_);
  }
  void OnDocumentEnd() override {
    if (builder_->root()) roots_.push_back(builder_->root());
  }

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!has_content_) return;
    // The event does not say how the null was spelled, and for a blank its mark is that of whatever comes next.
    const std::string_view start = from(mark).substr(0, 5);
    const std::string word(start.substr(0, start.find_first_of(builder_->expects_key() ? ": \t\n,]}" : " \t\n,]}")));
    const bool spelled = word == "~" || lower(word) == "null";
    builder_->leaf({spelled ? Kind::null : Kind::blank, at(mark), spelled ? word : ""}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    begin_content();
    builder_->alias(at(mark), anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    begin_content();
    if (tag != "?" && lacks_closing_quote(from(mark))) throw Finding{at(mark), "this quote is never closed; close it"};
    const Kind kind = !accept_tag(mark, tag) ? Kind::refused : tag.ends_with(":null") ? Kind::null : Kind::scalar;
    builder_->leaf({kind, at(mark), with_latin1_widened(value), tag == "!" || tag.ends_with(":str")}, anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open(Kind::list, mark, tag, anchor);
  }
  void OnSequenceEnd() override { builder_->close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open(Kind::map, mark, tag, anchor);
  }
  void OnMapEnd() override { builder_->close(); }

 private:
  std::string_view from(const YAML::Mark& mark) const { return text_.substr(std::min<size_t>(mark.pos, text_.size())); }

  void begin_content() {
    if (std::exchange(has_content_, true) || roots_.empty()) return;
    if (is_stream_ &&
        (follows_end_ || contains("{%", from(document_).substr(0, 1)) || from(document_).starts_with("---")))
      return;
    throw Finding{at(document_), from(document_).starts_with("---")
                                     ? "a second YAML document starts here; put it in a file of its own"
                                     : "this lies outside the YAML document before it; check its indentation"};
  }

  void open(Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    begin_content();
    accept_tag(mark, tag);
    builder_->open(kind, at(mark), anchor);
  }

  bool accept_tag(const YAML::Mark& mark, const std::string& tag) {
    if (tag.empty() || tag == "?" || tag == "!") return true;
    const std::string name = tag.starts_with(kStandardTag) ? "!!" + tag.substr(kStandardTag.size()) : tag;
    if (is_one_of(name, {"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq"})) return true;
    // In another tool's file, it may well be a password.
    findings_.add(at(mark), "the YAML tag {} is not supported; remove it, or quote text that starts with !",
                  is_stream_ ? "here" : in_quotes(name));
    return false;
  }

  std::string_view text_;
  int source_;
  Findings& findings_;
  bool is_stream_;
  std::optional<TreeBuilder> builder_;  // of the document at hand
  std::vector<NodePtr> roots_;
  YAML::Mark document_ = YAML::Mark::null_mark();
  bool has_content_ = false;
  bool follows_end_ = false;
};

std::vector<NodePtr> parse(std::string text, int source, Findings& findings, bool is_stream) {
  if (!text.ends_with('\n')) text += '\n';
  if (const auto at = runaway_nesting(text)) {
    const std::string_view before = std::string_view(text).substr(0, *at);
    const Position place{source, static_cast<int>(std::ranges::count(before, '\n')) + 1,
                         static_cast<int>(*at - before.rfind('\n'))};
    throw Finding{place, fmt::format("the nesting is deeper than the limit of {} levels; flatten it", kMaxDepth)};
  }
  Events events(text, source, findings, is_stream);
  try {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(events)) {
    }
  } catch (const YAML::Exception& error) {
    throw Finding{events.at(error.mark),
                  fmt::format("malformed YAML: {}; {}", printable(error.msg), advice_for(error.msg))};
  }
  return events.roots();
}

}  // namespace

NodePtr read_yaml(std::string text, int source, Findings& findings) {
  const std::vector<NodePtr> roots = parse(std::move(text), source, findings, false);
  return roots.empty() ? nullptr : roots.front();
}

std::vector<NodePtr> read_yaml_stream(std::string text, int source, Findings& findings) {
  return parse(std::move(text), source, findings, true);
}

}  // namespace slipway::spec
