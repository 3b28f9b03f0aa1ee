#include "core/spec/other_files.h"

#include "base/error.h"
#include "core/spec/care_fields.h"
#include "core/spec/document.h"
#include "core/spec/host_fields.h"
#include "core/spec/reader.h"
#include "core/spec/types.h"

namespace slipway::spec {

void read_declared(const Source& source, const Binding& declared, const ReadFile& read_file) {
  Findings findings({source.name});
  const std::string wanted = declared.field("kind")->value.choices.front();
  if (trim(source.bytes).empty())
    throw Error(ErrorKind::invalid, "{} is empty; a file of kind {} is needed here", source.name, wanted);
  const NodePtr root = read_document(source.bytes, 0, findings);
  const std::string kind = root ? root->text_of("kind") : "";
  if (!kind.empty() && lower(kind) != lower(wanted)) {
    findings.add(root->find("kind")->value->at, "this file has kind {}; one of kind {} is needed here", in_quotes(kind),
                 wanted);
  } else if (root) {
    Reader({source.directory}, read_file, findings).read(*root, declared);
  }
  findings.throw_if_any();
}

PoolFile load_pool(const Source& source) {
  std::string name;
  std::optional<std::vector<Host>> listed;
  read_declared(source, Section()
                            .add("apiVersion", constant("slipway/v1"), "", kRequired)
                            .add("kind", constant("HostPool"), "", kRequired)
                            .add("metadata", Section().add("name", pool_name(name), "", kRequired), "", kRequired)
                            .add("spec", Section().add("hosts", hosts(listed), "", kRequired), "", kRequired));
  return {name, listed.value()};
}

}  // namespace slipway::spec
