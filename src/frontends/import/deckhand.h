// Airship's documents as Deckhand renders them: layered, and with their substitutions made.
#pragma once

#include "frontends/import/source.h"

namespace slipway::importing {

struct Rendered {
  std::string schema;
  std::string name;
  spec::NodePtr data;  // in which each secret is a marker
  bool is_secret = false;

  // "armada/Chart", without the version.
  std::string kind() const { return schema.substr(0, schema.rfind('/')); }
};

bool is_airship_document(const spec::Node& document);

// Those that are neither abstract nor replaced, in the order of the files.
std::vector<Rendered> render_documents(Source& source);

}  // namespace slipway::importing
