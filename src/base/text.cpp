#include "base/text.h"

#include <algorithm>
#include <charconv>
#include <numeric>

#include "base/error.h"

namespace slipway {
namespace {

constexpr std::string_view kSpace = " \t\r\n";

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return result;
}

Strings split(std::string_view text, char separator) {
  Strings pieces;
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.emplace_back(text);
  return pieces;
}

Strings words(std::string_view text) {
  Strings pieces;
  for (text = trim(text); !text.empty(); text = trim(text.substr(pieces.back().size()))) {
    pieces.emplace_back(text.substr(0, text.find_first_of(kSpace)));
  }
  return pieces;
}

std::string join(const Strings& pieces, std::string_view separator) {
  std::string text;
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (i > 0) text += separator;
    text += pieces[i];
  }
  return text;
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool is_one_of(std::string_view text, const Strings& choices) {
  return std::ranges::find(choices, text) != choices.end();
}

std::string last_line(std::string_view text) {
  text = trim(text);
  return std::string(trim(text.substr(text.rfind('\n') + 1)));
}

std::optional<int64_t> parse_integer(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string format_size(int64_t bytes) {
  if (bytes < 1'000'000) return fmt::format("{} kB", (bytes + 999) / 1000);
  const auto amount = static_cast<double>(bytes);
  return bytes < 1'000'000'000 ? fmt::format("{:.1f} MB", amount / 1e6) : fmt::format("{:.1f} GB", amount / 1e9);
}

std::string count_of(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::optional<std::string> closest(std::string_view typed, const Strings& choices) {
  if (typed.size() > 100) return std::nullopt;
  std::optional<std::string> best;
  size_t best_distance = std::max<size_t>(2, typed.size() / 3) + 1;
  for (const std::string& choice : choices) {
    const size_t distance = edit_distance(lower(typed), lower(choice));
    if (distance < best_distance && distance < choice.size()) {
      best_distance = distance;
      best = choice;
    }
  }
  return best;
}

bool is_dns_label(std::string_view text) {
  return !text.empty() && text.size() <= 63 && text.front() != '-' && text.back() != '-' &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

bool is_dns_name(std::string_view text) {
  return text.size() <= 253 && std::ranges::all_of(split(text, '.'), is_dns_label);
}

std::string expand(std::string_view pattern, const StringMap& values) {
  std::string text;
  for (size_t start = pattern.find("${"); start != std::string_view::npos; start = pattern.find("${")) {
    const size_t end = pattern.find('}', start);
    const auto value = values.find(std::string(pattern.substr(start + 2, end - start - 2)));
    if (end == std::string_view::npos || value == values.end()) {
      throw Error(ErrorKind::failed, "no value for {} in a template", pattern.substr(start, end - start + 1));
    }
    text += pattern.substr(0, start);
    text += value->second;
    pattern.remove_prefix(end + 1);
  }
  return text += pattern;
}

}  // namespace slipway
