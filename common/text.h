// Handles UTF-8 text that came from outside, such as case names.

#ifndef KERNELGATE_COMMON_TEXT_H_
#define KERNELGATE_COMMON_TEXT_H_

#include <cstddef>
#include <string>
#include <string_view>

namespace kernelgate {

// Returns a file of UTF-8, UTF-16 or UTF-32 as UTF-8 with no byte-order mark. UTF-8 is not checked,
// so that a file which is read and written again loses no byte.
std::string DecodeUnicode(std::string_view bytes);

// `text` with U+FFFD, the replacement character, in place of each byte that is not UTF-8.
std::string ValidUtf8(std::string_view text);

// `text` as one line of valid UTF-8 that cannot act on a terminal or reorder what is around it.
// Control characters and invalid bytes are spelled out, as in "\x1b".
std::string Printable(std::string_view text);

// At most `max_bytes` of `text`, cut between characters, and "..." if there was more.
std::string Shorten(std::string_view text, size_t max_bytes);

// The terminal columns that printable text takes: two for an ideograph, none for an accent.
size_t DisplayWidth(std::string_view text);

}  // namespace kernelgate

#endif  // KERNELGATE_COMMON_TEXT_H_
