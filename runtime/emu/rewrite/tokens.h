// Splits preprocessed C++ into tokens, only as finely as the rewrite needs.

#ifndef KERNELGATE_RUNTIME_EMU_REWRITE_TOKENS_H_
#define KERNELGATE_RUNTIME_EMU_REWRITE_TOKENS_H_

#include <string_view>
#include <vector>

namespace kernelgate::emu {

struct Token {
  // A view of the source. Punctuation is one character, but for "::", "->" and "<<<".
  std::string_view text;
  bool is_identifier = false;
  // As the preprocessor's line markers give them.
  std::string_view file;
  int line = 0;
};

// Directives, line markers and white space yield no token.
std::vector<Token> Tokenize(std::string_view source);

}  // namespace kernelgate::emu

#endif  // KERNELGATE_RUNTIME_EMU_REWRITE_TOKENS_H_
