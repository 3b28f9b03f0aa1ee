// A spec, and after a form feed its overlay. What loads must come back the same from the store.
#include "core/spec/dump.h"
#include "core/spec/load.h"
#include "harness.h"

void slipway::fuzz::try_input(const std::string& input) {
  std::vector<spec::Source> sources;
  for (const std::string& text : split(input, '\f')) sources.push_back({"", "/", text});
  const auto read = [](const std::string&) -> std::string { return "kind: Policy\n"; };
  Spec loaded;
  if (!attempt([&] { loaded = spec::load(sources, read); })) return;
  const std::string frozen = spec::freeze(loaded);
  insist(spec::freeze(spec::thaw(frozen)) == frozen, "a stored spec reads back as it was");
}
