// Taking secrets out of text that is about to leave the operator's hands.
#pragma once

#include "base/text.h"

namespace slipway {

// Replaces each of `known`, in the encodings that it travels in.
std::string mask(std::string text, const Strings& known);

// The same, and also whatever has the shape of a secret: a private key,
// a URL's password or query, a token, and the value of a field or flag that is named like one.
std::string redact(std::string text, const Strings& known);

}  // namespace slipway
