// The documents that are imported. Reading a field takes it, and whatever nobody took is reported as left out.
#pragma once

#include <deque>
#include <optional>
#include <set>

#include "base/json_fwd.h"
#include "core/spec/tree.h"
#include "frontends/import/import.h"
#include "frontends/import/secrets.h"

namespace slipway::importing {

class Source;

// Which parts of a document have been looked at.
struct Seen {
  bool taken = false;
  std::map<std::string, Seen> children;
};

// A place in a document, which may hold nothing. Each reader throws for a value of the wrong shape.
class Field {
 public:
  Field() = default;
  Field(Source& source, spec::NodePtr node, Seen& seen, spec::Position at, std::string path, std::string key = "");

  explicit operator bool() const { return node_ && !node_->is_absent(); }
  bool is_map() const { return node_ && node_->kind == spec::Node::Kind::map; }
  bool is_list() const { return node_ && node_->kind == spec::Node::Kind::list; }
  bool is_taken() const { return seen_ != nullptr && seen_->taken; }
  const std::string& key() const { return key_; }
  const spec::NodePtr& node() const { return node_; }
  // The folder of the file that gives it.
  std::string folder() const;

  Field operator[](std::string_view key) const;
  // By keys joined with dots. Of several such paths with spaces between them, the first that holds something.
  Field at(std::string_view paths) const;
  std::vector<Field> items() const;
  std::vector<Field> entries() const;
  // A scalar's text, or "". It takes nothing.
  std::string peek() const;

  std::string text() const;
  std::optional<bool> truth() const;
  bool is_true() const { return truth().value_or(false); }
  std::optional<int> number() const;
  // Typed as Kubernetes and Helm would read it.
  Json json() const;

  // Each of these takes all that it holds, and does nothing if it holds nothing.
  void take() const;
  void changed(const std::string& how) const { report(Outcome::changed, how); }
  void leave(const std::string& why) const { report(Outcome::left_out, why); }
  void report(Outcome outcome, const std::string& reason) const;
  // Leaves it out, and keeps its text from being printed wherever else it appears.
  void leave_secret(const std::string& why = "it is a secret, and Slipway makes new keys and tokens") const;
  // Leaves out whatever in it has not been taken, or only those of `paths`.
  void leave_rest(const std::string& why) const;
  void leave_each(std::string_view paths, const std::string& why) const;
  [[noreturn]] void refuse(std::string_view problem) const;

 private:
  Field child(const std::string& key, spec::NodePtr node, spec::Position at, const std::string& step) const;

  Source* source_ = nullptr;
  spec::NodePtr node_;
  Seen* seen_ = nullptr;
  spec::Position at_;
  std::string path_;
  std::string key_;
};

class Source {
 public:
  explicit Source(const std::vector<spec::Source>& files);
  Source(const Source&) = delete;

  // The maps that the files hold, with lists of them opened.
  const std::vector<spec::NodePtr>& roots() const { return roots_; }
  // The same for a text that a field holds. Its positions are the field's.
  std::vector<spec::NodePtr> roots_in(const spec::Node& text);
  // Makes a tree one of those that are accounted for. `label` tells it from others in its file.
  Field open(const spec::NodePtr& root, const std::string& label = "");

  std::string place(spec::Position at) const;
  [[noreturn]] void refuse(spec::Position at, std::string_view problem) const;
  // Bounds the work that aliases and substitutions can cause.
  void spend(size_t work = 1);

  void note(Outcome outcome, const std::string& reason, std::optional<spec::Position> at = {},
            const std::string& field = "");
  const std::vector<Note>& notes() const { return notes_; }
  void leave_rest(const std::string& why);

  const spec::Source& file(spec::Position at) const { return files_.at(at.source); }
  Secrets secrets;

 private:
  void collect(const spec::NodePtr& root, std::vector<spec::NodePtr>& into);

  const std::vector<spec::Source>& files_;
  std::vector<spec::NodePtr> roots_;
  std::deque<Seen> seen_;
  std::vector<Field> opened_;
  std::vector<Note> notes_;
  std::set<std::string> noted_;
  size_t spent_ = 0;
};

// Maps merge key by key, and anything else replaces.
spec::NodePtr merged(Source& source, const spec::NodePtr& base, const spec::NodePtr& over);

}  // namespace slipway::importing
