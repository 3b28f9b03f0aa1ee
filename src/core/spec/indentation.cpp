// Finds white space that looks like indentation and is not. yaml-cpp would blame something else, or take the line for
// part of another value.
#include <algorithm>
#include <optional>

#include "core/spec/document.h"

namespace slipway::spec {
namespace {

constexpr size_t kNone = std::string_view::npos;

// No-break, figure, narrow no-break and ideographic spaces, as web pages and chat programs hand them out.
bool starts_with_odd_space(std::string_view text) {
  return text.starts_with("\u00a0") || text.starts_with("\u2007") || text.starts_with("\u202f") ||
         text.starts_with("\u3000");
}

// The offset of one where YAML needs a real space: first on the line, after a list's dash, or after the key's colon.
size_t find_odd_space(std::string_view line) {
  const size_t start = line.find_first_not_of(" \t-");
  if (start == kNone || starts_with_odd_space(line.substr(start))) return start;
  const size_t colon = line.find_first_of(":#\"'");
  return colon != kNone && line[colon] == ':' && starts_with_odd_space(line.substr(colon + 1)) ? colon + 1 : kNone;
}

bool opens_block_scalar(std::string_view line) {
  line = trim(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
  const std::string_view last = line.substr(line.find_last_of(" \t") + 1);
  return (last.starts_with('|') || last.starts_with('>')) && last.find_first_not_of("+-123456789", 1) == kNone;
}

// Inside a block scalar, such as a Corefile, white space after the indentation is the user's text.
class BlockScalar {
 public:
  explicit BlockScalar(size_t header_indent) : indent_(header_indent + 1) {}

  bool holds(std::string_view line) {
    const size_t spaces = line.find_first_not_of(' ');
    if (spaces == kNone) return true;
    if (spaces < indent_) return false;
    if (!std::exchange(begun_, true)) indent_ = spaces;
    return true;
  }

 private:
  size_t indent_;
  bool begun_ = false;
};

}  // namespace

bool check_indentation(std::string& text, int source, Findings& findings) {
  const bool in_braces = trim(text).starts_with('{');
  bool clean = true;
  std::optional<BlockScalar> block;
  int number = 0;
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    const std::string_view line = std::string_view(text).substr(start, end - start);
    ++number;
    if (block && block->holds(line)) continue;
    block.reset();

    const size_t indent = std::min(line.find_first_not_of(" \t"), line.size());
    const bool idle = indent == line.size() || line[indent] == '#';
    if (idle || in_braces) std::fill_n(text.begin() + start, indent, ' ');
    if (idle) continue;
    if (const size_t tab = line.find('\t'); tab < indent) {
      findings.add({source, number, static_cast<int>(tab) + 1}, "a tab is used for indentation; use spaces");
      clean = false;
    } else if (const size_t odd = find_odd_space(line); odd != kNone) {
      findings.add({source, number, static_cast<int>(odd) + 1},
                   "a no-break space or another Unicode space stands where YAML needs a plain one; type it again");
      clean = false;
    }
    if (opens_block_scalar(line)) block.emplace(indent);
  }
  return clean;
}

}  // namespace slipway::spec
