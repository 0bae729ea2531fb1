#include "kernelgate/runtime/sim/hostcall.h"

#include <cstdio>
#include <cstring>
#include <span>
#include <string>
#include <utility>

#include "kernelgate/runtime/sim/isa/bits.h"
#include "kernelgate/runtime/sim/isa/wave.h"

namespace kernelgate::sim {
namespace {

constexpr uint32_t kPrintService = 2;

std::string TakeString(std::span<const U64>& words) {
  const auto* begin = reinterpret_cast<const char*>(words.data());
  std::string text(begin, strnlen(begin, words.size_bytes()));
  words = words.subspan(std::min(text.size() / 8 + 1, words.size()));
  return text;
}

U64 TakeWord(std::span<const U64>& words) {
  if (words.empty()) return 0;
  return std::exchange(words, words.subspan(1))[0];
}

template <typename T>
std::string FormatOne(const std::string& specifier, T value) {
  std::string text(std::max(std::snprintf(nullptr, 0, specifier.c_str(), value), 0), '\0');
  std::snprintf(text.data(), text.size() + 1, specifier.c_str(), value);
  return text;
}

std::string FormatArgument(std::string specifier, std::span<const U64>& words) {
  if (specifier.back() == '%') return "%";
  for (size_t star; (star = specifier.find('*')) != std::string::npos;) {
    specifier.replace(star, 1, std::to_string(static_cast<I32>(TakeWord(words))));
  }
  if (specifier.back() == 's') return FormatOne(specifier, TakeString(words).c_str());
  const U64 word = TakeWord(words);
  if (specifier.back() == 'n') return "";
  return std::strchr("aAeEfFgG", specifier.back()) != nullptr
             ? FormatOne(specifier, std::bit_cast<double>(word))
             : FormatOne(specifier, word);
}

// A message has the format and then its arguments, each padded to whole words.
std::string FormatDeviceMessage(std::span<const uint64_t> words) {
  const std::string format = TakeString(words);
  std::string text;
  for (size_t at = 0;;) {
    const size_t start = format.find('%', at);
    const size_t end =
        start == std::string::npos ? start : format.find_first_of("%aAcdeEfFgGinopsuxX", start + 1);
    if (end == std::string::npos) return text + format.substr(at);
    text += format.substr(at, start - at);
    text += FormatArgument(format.substr(start, end + 1 - start), words);
    at = end + 1;
  }
}

}  // namespace

Hostcalls::Hostcalls(AddressSpace& memory)
    : region_(memory, &shared_, sizeof(shared_), Region::kPinned) {
  Start();
}

void Hostcalls::RestartSilently() {
  std::memset(&shared_, 0, sizeof(shared_));
  messages_.clear();
  last_id_ = 0;
  is_silent_ = true;
  Start();
}

void Hostcalls::Start() {
  shared_.headers = shared_.header_storage;
  shared_.payloads = shared_.payload_storage;
  shared_.doorbell = shared_.signal;
  shared_.index_mask = kPackets - 1;
  for (uint64_t packet = 1; packet < kPackets; ++packet)
    shared_.headers[packet].next = std::exchange(shared_.free_stack, packet);
}

// A slot's first word says whether it begins or ends a message, how many words follow, and which
// message they belong to. The answer gives the message its number.
void Hostcalls::AppendToMessage(uint64_t* slot) {
  const U64 id = (slot[0] & 1) != 0 ? ++last_id_ : slot[0] >> 8;
  std::vector<U64>& message = messages_[id];
  message.insert(message.end(), slot + 1, slot + 1 + BitField<U64>(slot[0], 5, 3));
  if ((slot[0] & 2) == 0) {
    slot[0] = id << 8;
    return;
  }
  std::span<const U64> words = message;
  std::FILE* stream = (TakeWord(words) & 1) != 0 ? stderr : stdout;
  const std::string text = FormatDeviceMessage(words);
  slot[0] = is_silent_ ? text.size() : std::fwrite(text.data(), 1, text.size(), stream);
  messages_.erase(id);
  has_printed_ |= !is_silent_;
}

void Hostcalls::Serve() {
  for (U64 next = std::exchange(shared_.ready_stack, 0); next != 0;) {
    const U64 packet = next % kPackets;
    Header& header = shared_.header_storage[packet];
    if (header.service != kPrintService)
      throw Unsupported{"the simulator lacks hostcall service " + std::to_string(header.service)};
    for (const int lane : LanesOf(header.lanes))
      AppendToMessage(shared_.payload_storage[packet][lane]);
    header.ready = 0;
    next = header.next;
  }
}

}  // namespace kernelgate::sim
