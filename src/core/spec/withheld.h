// The parts of a spec that may hold a secret: free-form text and maps, flags' values, and a URL's login and query.
#pragma once

#include "core/model/spec.h"

namespace slipway::spec {

// Stands for such a part. No spec that has it is loaded.
inline const std::string kWithheld = "__withheld__";

// With a placeholder for each such part. It is enough to find and describe the cluster, and must never be applied.
Spec withheld(Spec spec);

// `partial` came from withheld(). Its placeholders are filled in from the same fields of `other`, where that has them.
Spec filled_from(const Spec& partial, const Spec& other);

// The lines of those parts that the nodes' components could repeat in a log or an error, longest first.
Strings withheld_lines(Spec spec);

// An http(s) URL with a placeholder for its login and for its query. Any other text is returned as it is.
std::string withheld_url(std::string text);

}  // namespace slipway::spec
