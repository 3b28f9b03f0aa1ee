#include "adapters/assets/elf.h"

#include <elf.h>

#include <cstring>

namespace slipway::assets {
namespace {

constexpr size_t kLongestText = 4096;

std::string bytes_at(const os::Path& file, uint64_t offset, size_t limit) {
  return offset > static_cast<uint64_t>(os::size_of(file)) ? ""
                                                           : os::read_range(file, static_cast<off_t>(offset), limit);
}

template <typename Record>
std::optional<Record> record_at(const os::Path& file, uint64_t offset) {
  const std::string bytes = bytes_at(file, offset, sizeof(Record));
  if (bytes.size() < sizeof(Record)) return std::nullopt;
  Record record;
  std::memcpy(&record, bytes.data(), sizeof record);
  return record;
}

std::string text_at(const os::Path& file, uint64_t offset) {
  const std::string bytes = bytes_at(file, offset, kLongestText);
  return bytes.substr(0, bytes.find('\0'));
}

Strings needed_by(const os::Path& file, const Elf64_Phdr& dynamic, const std::vector<Elf64_Phdr>& segments) {
  uint64_t table = 0;
  std::vector<uint64_t> offsets;
  for (uint64_t at = 0; at < dynamic.p_filesz; at += sizeof(Elf64_Dyn)) {
    const auto entry = record_at<Elf64_Dyn>(file, dynamic.p_offset + at);
    if (!entry || entry->d_tag == DT_NULL) break;
    if (entry->d_tag == DT_STRTAB) table = entry->d_un.d_ptr;
    if (entry->d_tag == DT_NEEDED) offsets.push_back(entry->d_un.d_val);
  }
  Strings names;
  // The table of names is known by its address in memory.
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_LOAD || table < segment.p_vaddr || table - segment.p_vaddr >= segment.p_filesz) continue;
    for (const uint64_t offset : offsets)
      names.push_back(text_at(file, table - segment.p_vaddr + segment.p_offset + offset));
  }
  return names;
}

}  // namespace

Linkage linkage_of(const os::Path& file) {
  const auto elf = record_at<Elf64_Ehdr>(file, 0);
  if (!elf || std::memcmp(elf->e_ident, ELFMAG, SELFMAG) != 0 || elf->e_ident[EI_CLASS] != ELFCLASS64) return {};
  std::vector<Elf64_Phdr> segments;
  for (uint64_t i = 0; i < elf->e_phnum; ++i) {
    if (const auto segment = record_at<Elf64_Phdr>(file, elf->e_phoff + i * elf->e_phentsize))
      segments.push_back(*segment);
  }
  Linkage linkage;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_INTERP) linkage.loader = text_at(file, segment.p_offset);
    if (segment.p_type == PT_DYNAMIC) linkage.libraries = needed_by(file, segment, segments);
  }
  return linkage;
}

}  // namespace slipway::assets
