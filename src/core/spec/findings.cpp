#include "core/spec/findings.h"

#include <algorithm>

#include "base/error.h"

namespace slipway::spec {

Strings Findings::lines() const {
  std::vector<std::pair<Position, size_t>> order;
  for (size_t i = 0; i < findings_.size(); ++i) order.emplace_back(findings_[i].at, i);
  std::sort(order.begin(), order.end());

  Strings lines;
  for (const auto& [at, index] : order) {
    const std::string& name = source_names_.at(at.source);
    const std::string place = name.empty() ? "" : fmt::format("{}:{}:{}: ", name, at.line, at.column);
    if (lines.size() == kMaxFindings) {
      lines.push_back(fmt::format("{}{} from here on; mend those above first", place,
                                  count_of(order.size() - kMaxFindings, "more finding")));
      break;
    }
    lines.push_back(place + findings_[index].message);
  }
  return lines;
}

void Findings::throw_if_any() const {
  if (!findings_.empty()) throw Error(ErrorKind::invalid, "{}", join(lines(), "\n"));
}

std::string redacted(std::string_view text) {
  const size_t at = text.rfind('@');
  const size_t colon = text.find(':');
  if (at == std::string_view::npos || colon > at) return std::string(text);
  const size_t kept = text.substr(colon).starts_with("://") ? colon + 3 : 0;
  return fmt::format("{}***{}", text.substr(0, kept), text.substr(at));
}

std::string printable(std::string_view text) {
  constexpr size_t kLongest = 100;
  std::string shown;
  for (const char c : redacted(text)) {
    const auto byte = static_cast<unsigned char>(c);
    const bool inside_character = (byte & 0xc0) == 0x80;
    if (shown.size() >= kLongest && (!inside_character || shown.size() > kLongest + 3)) return shown + "...";
    if (c == '\n') {
      shown += "\\n";
    } else if (byte < ' ') {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += c;
    }
  }
  return shown;
}

std::string in_quotes(std::string_view text) { return fmt::format("\"{}\"", printable(text)); }

std::string alternatives(Strings choices) {
  if (choices.size() < 2) return join(choices, "");
  const std::string last = std::move(choices.back());
  choices.pop_back();
  return fmt::format("{} or {}", join(choices, ", "), last);
}

std::string suggest(std::string_view typed, const Strings& choices) {
  if (const auto near = closest(typed, choices)) return fmt::format("did you mean \"{}\"?", *near);
  return "use " + alternatives(choices);
}

}  // namespace slipway::spec
