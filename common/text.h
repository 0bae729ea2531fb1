// Handles UTF-8 text that came from outside, such as case names.

#ifndef KERNELGATE_COMMON_TEXT_H_
#define KERNELGATE_COMMON_TEXT_H_

#include <cstddef>
#include <optional>
#include <string>

#include "kernelgate/common/string_view.h"

namespace kernelgate {

// Removes the first character from `text`, which is not empty. Where that is not valid UTF-8,
// removes one byte and returns nothing.
std::optional<char32_t> TakeCodePoint(StringView& text);

// `text` as one line of valid UTF-8 that cannot act on a terminal or reorder what is around it.
// Control characters and invalid bytes are spelled out, as in "\x1b".
std::string Printable(StringView text);

// At most `max_bytes` of `text`, cut between characters, and "..." if there was more.
std::string Shorten(StringView text, size_t max_bytes);

// The terminal columns that printable text takes: two for an ideograph, none for an accent.
size_t DisplayWidth(StringView text);

}  // namespace kernelgate

#endif  // KERNELGATE_COMMON_TEXT_H_
