// A filter between the preprocessor and the compiler.

#include <iostream>
#include <sstream>

#include "kernelgate/runtime/emu/rewrite/rewrite.h"

int main() {
  std::ios::sync_with_stdio(false);
  std::ostringstream input;
  input << std::cin.rdbuf();
  const kernelgate::emu::Rewritten result = kernelgate::emu::RewriteHip(input.view());
  if (!result.errors.empty()) {
    std::cerr << result.errors;
    return 1;
  }
  return std::cout << result.source << std::flush ? 0 : 1;
}
