#include "kernelgate/runtime/sim/code_object.h"

#include <algorithm>
#include <span>
#include <unordered_set>

#include "kernelgate/runtime/sim/bundle.h"
#include "kernelgate/runtime/sim/disassembler.h"
#include "kernelgate/runtime/sim/isa/bits.h"
#include "kernelgate/runtime/sim/source_line.h"

namespace kernelgate::sim {
namespace {

constexpr uint16_t kAmdGpuMachine = 224;
constexpr uint32_t kMetadataNote = 32;
constexpr uintptr_t kHostPageBytes = 4096;
enum RelocationType { kAbsoluteLow = 1, kAbsoluteHigh = 2, kAbsolute64 = 3, kRelative64 = 13 };

template <typename Entry>
std::vector<Entry> ReadTable(const char* file, size_t offset, size_t count) {
  std::vector<Entry> table(count);
  for (size_t i = 0; i < count; ++i) table[i] = ReadAt<Entry>(file, offset + i * sizeof(Entry));
  return table;
}

void CheckHeader(const Elf64_Ehdr& header) {
  if (header.e_machine != kAmdGpuMachine || header.e_type != ET_DYN ||
      header.e_ident[EI_ABIVERSION] == 0) {
    throw Unsupported{"a module is not a linked AMD code object of version 3 or later"};
  }
  if ((header.e_flags & 0xff) != CurrentChip().elf_machine) {
    throw Unsupported{"a module was not built for " + std::string(CurrentChip().architecture)};
  }
}

// Such as "clang version 21.1.8", out of the strings of a comment section. The device libraries
// name the compiler that built them after the kernels' own.
std::string CompilerIn(std::string_view comments) {
  constexpr std::string_view kWords = "clang version ";
  const size_t begin = comments.find(kWords);
  if (begin == std::string_view::npos) return "";
  const size_t end = comments.find_first_not_of("0123456789.", begin + kWords.size());
  return std::string(comments.substr(begin, end - begin));
}

}  // namespace

CodeObject::CodeObject(const char* image, AddressSpace& memory) {
  std::string decompressed;
  const char* file = ChooseCodeObject(image, decompressed);
  CheckHeader(ReadAt<Elf64_Ehdr>(file, 0));
  LoadSegments(file, memory);
  ReadSections(file);
}

void CodeObject::LoadSegments(const char* file, AddressSpace& memory) {
  const auto header = ReadAt<Elf64_Ehdr>(file, 0);
  std::vector<Elf64_Phdr> segments = ReadTable<Elf64_Phdr>(file, header.e_phoff, header.e_phnum);
  std::erase_if(segments, [](const Elf64_Phdr& segment) { return segment.p_type != PT_LOAD; });
  size_t bytes = 0;
  for (const Elf64_Phdr& segment : segments)
    bytes = std::max(bytes, segment.p_vaddr + segment.p_memsz);
  storage_ = std::make_unique_for_overwrite<char[]>(bytes + kHostPageBytes);
  base_ = storage_.get() + -AddressOf(storage_.get()) % kHostPageBytes;
  for (const Elf64_Phdr& segment : segments) {
    char* begin = base_ + segment.p_vaddr;
    std::memcpy(begin, file + segment.p_offset, segment.p_filesz);
    std::memset(begin + segment.p_filesz, 0, segment.p_memsz - segment.p_filesz);
    regions_.emplace_back(memory, begin, segment.p_memsz,
                          (segment.p_flags & PF_W) != 0 ? Region::kVariables : Region::kConstants);
    if ((segment.p_flags & PF_X) != 0) code_ = {AddressOf(begin), segment.p_memsz};
  }
}

void CodeObject::ReadSections(const char* file) {
  const auto header = ReadAt<Elf64_Ehdr>(file, 0);
  const auto sections = ReadTable<Elf64_Shdr>(file, header.e_shoff, header.e_shnum);
  const auto table = std::ranges::find(sections, Elf64_Word{SHT_DYNSYM}, &Elf64_Shdr::sh_type);
  if (table == sections.end()) throw Unsupported{"a code object has no dynamic symbols"};
  const auto symbols =
      ReadTable<Elf64_Sym>(file, table->sh_offset, table->sh_size / sizeof(Elf64_Sym));
  const char* names = base_ + sections.at(table->sh_link).sh_addr;
  for (const Elf64_Sym& symbol : symbols) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_shndx == SHN_UNDEF) continue;
    symbols_[names + symbol.st_name] = {AddressOf(base_ + symbol.st_value), symbol.st_size};
  }
  for (const Elf64_Shdr& section : sections) {
    const std::string_view name = file + sections.at(header.e_shstrndx).sh_offset + section.sh_name;
    if (name == ".comment") compiler_ = CompilerIn({file + section.sh_offset, section.sh_size});
    if (name == ".debug_line")
      file_with_lines_.assign(file, header.e_shoff + sections.size() * sizeof(Elf64_Shdr));
    if ((section.sh_flags & SHF_ALLOC) == 0) continue;
    if (section.sh_type == SHT_NOTE) ReadNotes({base_ + section.sh_addr, section.sh_size});
    if (section.sh_type != SHT_RELA) continue;
    for (const Elf64_Rela& relocation :
         ReadTable<Elf64_Rela>(file, section.sh_offset, section.sh_size / sizeof(Elf64_Rela))) {
      Relocate(relocation, symbols.data(), names);
    }
  }
}

void CodeObject::ReadNotes(std::string_view notes) {
  const auto padded = [](size_t bytes) { return (bytes + 3) / 4 * 4; };
  for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= notes.size();) {
    const auto note = ReadAt<Elf64_Nhdr>(&notes[at], 0);
    at += sizeof(note) + padded(note.n_namesz);
    if (note.n_type == kMetadataNote) ReadMetadata(notes.substr(at, note.n_descsz), readers_);
    at += padded(note.n_descsz);
  }
}

void CodeObject::Relocate(const Elf64_Rela& relocation, const Elf64_Sym* symbols,
                          const char* names) {
  const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
  const U64 type = ELF64_R_TYPE(relocation.r_info);
  if (type != kRelative64 && (type < kAbsoluteLow || type > kAbsolute64)) {
    throw Unsupported{"the simulator lacks relocations of type " + std::to_string(type)};
  }
  if (type != kRelative64 && symbol.st_shndx == SHN_UNDEF) {
    throw Unsupported{std::string("a code object does not define ") + (names + symbol.st_name)};
  }
  const U64 value = (AddressOf(base_) + symbol.st_value + relocation.r_addend) >>
                    (type == kAbsoluteHigh ? 32 : 0);
  std::memcpy(base_ + relocation.r_offset, &value, type <= kAbsoluteHigh ? 4 : 8);
}

Kernel* CodeObject::FindKernel(std::string_view name) {
  if (const auto known = kernels_.find(name); known != kernels_.end()) return &known->second;
  const auto reader = readers_.find(name);
  if (reader == readers_.end()) return nullptr;
  Kernel kernel = {};
  kernel.code_object = this;
  reader->second(kernel);
  const std::optional<Span> descriptor = FindVariable(kernel.symbol);
  if (!descriptor) throw Unsupported{"a code object does not define " + kernel.symbol};
  kernel.symbol = name;
  kernel.descriptor_address = descriptor->begin;
  kernel.descriptor = ReadAt<KernelDescriptor>(descriptor->data(), 0);
  return &kernels_.emplace(name, std::move(kernel)).first->second;
}

std::optional<Span> CodeObject::FindVariable(std::string_view name) const {
  const auto found = symbols_.find(name);
  return found == symbols_.end() ? std::nullopt : std::optional(found->second);
}

Instruction& CodeObject::InstructionAt(uint64_t address, int wave_size) {
  if (const auto known = instructions_.find(address); known != instructions_.end())
    return known->second;
  if (!code_.Holds(address, 4) || address % 4 != 0)
    throw Fault{"a jump to " + Hex(address) + ", which is not code"};
  const std::string_view code(Span{address}.data(), code_.end() - address);
  Disassembly disassembly = Disassemble(code, chip_, wave_size);
  Instruction& instruction = instructions_[address];
  instruction.address = address;
  instruction.end = address + disassembly.bytes;
  instruction.first_word = ReadAt<U32>(&code[0], 0);
  instruction.text =
      disassembly.bytes == 0 ? Hex(instruction.first_word) : std::move(disassembly.text);
  Bind(instruction, chip_.isa);
  return instruction;
}

std::string CodeObject::Describe(uint64_t address) const {
  const uint64_t in_file = address - AddressOf(base_);
  const std::string line = file_with_lines_.empty() ? "" : SourceLine(file_with_lines_, in_file);
  return Hex(in_file) + ": " + instructions_.at(address).text +
         (line.empty() ? "" : " (" + line + ")");
}

// No wave need reach the end of the code, so leaving it is a fault only when one does.
bool CodeObject::MayLeaveCode(const Instruction& instruction) const {
  return (instruction.falls_through && !code_.Holds(instruction.end, 4)) ||
         !code_.Holds(instruction.target_address.value_or(code_.begin), 4);
}

template <typename Visit>
void CodeObject::Walk(Instruction& start, int wave_size, Visit visit) {
  std::unordered_set<uint64_t> seen;
  std::vector<Instruction*> pending = {&start};
  const auto reach = [&](uint64_t address) {
    Instruction* instruction = &InstructionAt(address, wave_size);
    if (seen.insert(address).second && visit(*instruction)) pending.push_back(instruction);
    return instruction;
  };
  while (!pending.empty()) {
    Instruction& instruction = *pending.back();
    pending.pop_back();
    if (MayLeaveCode(instruction)) continue;
    if (instruction.falls_through) instruction.next = reach(instruction.end);
    if (instruction.target_address) instruction.target = reach(*instruction.target_address);
  }
}

bool CodeObject::DependsOnOrder(Kernel& kernel) {
  if (kernel.depends_on_order) return *kernel.depends_on_order;
  const int wave_size = kernel.descriptor.wave_size();
  bool depends = false;
  const auto visit = [&](const Instruction& instruction) {
    depends |= instruction.depends_on_order || MayLeaveCode(instruction);
    return !depends;
  };
  Instruction& entry = InstructionAt(kernel.entry(), wave_size);
  if (visit(entry)) Walk(entry, wave_size, visit);
  return *(kernel.depends_on_order = depends);
}

bool CodeObject::PollsPlainly(Kernel& kernel) {
  if (kernel.polls_plainly) return *kernel.polls_plainly;
  const int wave_size = kernel.descriptor.wave_size();
  std::vector<Instruction*> fences;
  Walk(InstructionAt(kernel.entry(), wave_size), wave_size, [&](Instruction& instruction) {
    if (instruction.invalidates) fences.push_back(&instruction);
    return true;
  });
  bool polls = false;
  for (Instruction* fence : fences) {
    Walk(*fence, wave_size, [&](const Instruction& instruction) {
      polls |= &instruction == fence;
      return !polls && !instruction.writes_memory &&
             (instruction.invalidates || !instruction.depends_on_order);
    });
  }
  return *(kernel.polls_plainly = polls);
}

}  // namespace kernelgate::sim
