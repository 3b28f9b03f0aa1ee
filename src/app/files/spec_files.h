// Specs from files on this host.
#pragma once

#include "core/spec/load.h"

namespace slipway::app {

// Throws an Error of kind `invalid`. "-" is stdin.
spec::Source read_source(const std::string& file);

// `kept` gives the content of named files that this host lacks, by path.
Spec load_sources(const std::vector<spec::Source>& sources, const StringMap& kept = {});

// Later files overlay earlier ones. "-" is stdin.
Spec load_spec(const Strings& files);

}  // namespace slipway::app
