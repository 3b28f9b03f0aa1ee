#include "frontends/import/printer.h"

#include <algorithm>

#include "base/json.h"
#include "base/yaml.h"
#include "frontends/import/draft.h"

namespace slipway::importing {
namespace {

constexpr size_t kWidth = 120;

// Some readers take these for line ends.
bool has_odd_break(std::string_view text) {
  return contains(text, "\u0085") || contains(text, "\u2028") || contains(text, "\u2029");
}

bool is_plain(const std::string& text, bool in_flow) {
  const auto is_safe = [&](unsigned char c) {
    return std::isalnum(c) != 0 || contains(in_flow ? "_./+=@$-" : "_./+=@$-:,", std::string(1, static_cast<char>(c)));
  };
  if (text.empty() || !std::ranges::all_of(text, is_safe) || contains("+=@-:,.", text.substr(0, 1)) ||
      text.ends_with(':'))
    return false;
  // YAML 1.1 also has dates, and numbers in base 60.
  const bool is_figures =
      text.find_first_not_of("0123456789-:._TZeE+") == std::string::npos && std::ranges::count(text, '.') < 2;
  return !is_figures && kubernetes_scalar(text).is_string() &&
         !is_one_of(lower(text), words("null true false yes no on off"));
}

std::string scalar(const Json& value, bool in_flow) {
  if (!value.is_string()) return compact(value);
  const auto& text = value.get_ref<const std::string&>();
  return is_plain(text, in_flow) ? text : has_odd_break(text) ? value.dump(-1, ' ', true) : compact(value);
}

bool fits_block(const Json& value) {
  if (!value.is_string()) return false;
  std::string_view text = value.get_ref<const std::string&>();
  if (!contains(text, "\n") || contains(text, "\r") || has_odd_break(text)) return false;
  if (text.ends_with('\n')) text.remove_suffix(1);
  return !text.empty() && trim(text).size() == text.size();
}

class Printer {
 public:
  explicit Printer(const std::multimap<std::string, std::string>& comments) : comments_(comments) {}

  // `lead` is what the first line starts with, in place of the indentation.
  void block(const Json& value, const std::string& place, size_t indent, std::string lead) {
    for (const auto& [key, part] : value.items()) {
      const std::string inner = place + step(key);
      const auto [first, last] = comments_.equal_range(inner);
      for (auto comment = first; comment != last; ++comment)
        text += comment_lines(comment->second, std::min(indent, lead.find('-')));
      const std::string head =
          std::exchange(lead, std::string(indent, ' ')) + (value.is_array() ? "-" : scalar(key, false) + ":");
      entry(part, inner, indent, head, value.is_array());
    }
  }

  std::string text;

 private:
  void entry(const Json& value, const std::string& place, size_t indent, const std::string& head, bool is_item) {
    if (fits_block(value)) {
      const auto& lines = value.get_ref<const std::string&>();
      text += head + (lines.ends_with('\n') ? " |\n" : " |-\n");
      for (const std::string& line : split(trim(lines), '\n'))
        text += line.empty() ? "\n" : std::string(indent + 2, ' ') + line + "\n";
    } else if (!value.is_structured()) {
      text += head + " " + scalar(value, false) + "\n";
    } else if (const std::string line = flow(value, place);
               !line.empty() && (value.empty() || head.size() + line.size() < kWidth)) {
      text += head + " " + line + "\n";
    } else if (is_item) {
      block(value, place, indent + 2, head + " ");
    } else {
      text += head + "\n";
      block(value, place, indent + 2, std::string(indent + 2, ' '));
    }
  }

  // "" unless it holds only single lines, with no comments among them.
  std::string flow(const Json& value, const std::string& place) const {
    const auto inside = comments_.lower_bound(place + "/");
    if (inside != comments_.end() && inside->first.starts_with(place + "/")) return "";
    Strings parts;
    for (const auto& [key, part] : value.items()) {
      if (part.is_structured() || fits_block(part)) return "";
      parts.push_back((value.is_array() ? "" : scalar(key, true) + ": ") + scalar(part, true));
    }
    return value.is_array() ? "[" + join(parts, ", ") + "]" : "{" + join(parts, ", ") + "}";
  }

  const std::multimap<std::string, std::string>& comments_;
};

}  // namespace

std::string commented_yaml(const Json& document, const std::multimap<std::string, std::string>& comments) {
  Printer printer(comments);
  printer.block(document, "", 0, "");
  return std::move(printer.text);
}

std::string comment_lines(std::string_view text, size_t indent) {
  const std::string start = std::string(indent, ' ') + "#";
  std::string lines;
  std::string line = start;
  for (std::string word : words(text)) {
    const bool is_odd = has_odd_break(word);
    for (char& c : word) {
      if ((c >= 0 && c < ' ') || c == '\x7f' || (is_odd && c < 0)) c = '?';
    }
    if (line.size() + word.size() >= kWidth && line != start) lines += std::exchange(line, start + "  ") + "\n";
    line += " " + word;
  }
  return lines + line + "\n";
}

}  // namespace slipway::importing
