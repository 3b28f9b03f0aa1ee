// A tool's name on the first line, and then its files. What is imported must validate.
#include "frontends/import/import.h"
#include "harness.h"

void slipway::fuzz::try_input(const std::string& input) {
  const size_t end = std::min(input.find('\n'), input.size());
  try {
    importing::convert(input.substr(0, end), {{"", "/nonexistent", input.substr(end)}});
    count("it was taken");
  } catch (const Error& refusal) {
    count(refusal.what());
    insist(refusal.kind() == ErrorKind::invalid, "bad input is called that");
    insist(!contains(refusal.what(), "the spec that this gives: draft:"), "the YAML says what the draft did");
  }
}
