// Fills a Spec from a tree, checking each value by itself.
#pragma once

#include <string>

#include "core/spec/binding.h"
#include "core/spec/findings.h"
#include "core/spec/load.h"
#include "core/spec/origins.h"

namespace slipway::spec {

class Reader {
 public:
  // `directories` has one for each source.
  Reader(Strings directories, ReadFile read_file, Findings& findings, const ReadFile& digest_of = {})
      : directories_(std::move(directories)),
        read_file_(std::move(read_file)),
        digest_of_(digest_of ? digest_of : read_file_),
        findings_(findings) {}

  // What could not be read is left at its default, and origins() doubts it.
  Spec read(const Node& root);
  // The same for a file of another kind.
  void read(const Node& root, const Binding& declared);
  const Origins& origins() const { return origins_; }

 private:
  // `key` is the position of the key or list item that holds the node.
  void read_value(const Node& node, const Binding& binding, const std::string& path, Position key);
  void read_scalar(const Node& node, const Binding& binding, const std::string& path);
  void read_object(const Node& node, const Binding& binding, const std::string& path);
  void read_list(const Node& node, const Binding& binding, const std::string& path);
  void read_map(const Node& node, const Binding& binding, const std::string& path);
  void refuse(const std::string& path, std::string_view problem);
  void report_missing();

  Strings directories_;
  ReadFile read_file_;
  ReadFile digest_of_;
  Findings& findings_;
  Origins origins_;
  bool is_spec_ = false;
  std::vector<std::pair<std::string, std::string>> missing_;  // a path, and what to add
  Strings intended_;                                          // paths that unknown fields may have been meant for
};

}  // namespace slipway::spec
