#include "kernelgate/cpu/harness/text.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace kernelgate::cpu {

void Fail(const std::string& message) {
  std::fflush(stdout);
  std::fprintf(stderr, "kernelgate: %s\n", message.c_str());
  std::_Exit(kExitCouldNotRun);
}

std::string Format(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char* made = nullptr;
  const int size = vasprintf(&made, format, arguments);
  va_end(arguments);
  if (size < 0) Fail("out of memory");
  std::string text(made, size);
  std::free(made);
  return text;
}

std::vector<std::string> Split(const std::string& text, const char* separators) {
  std::vector<std::string> pieces;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (end > start) pieces.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

std::optional<int64_t> ParseCount(const std::string& text, int64_t most) {
  int64_t value = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, value).ptr != end || value < 1 || value > most) return {};
  return value;
}

std::optional<std::string> ReadText(const std::string& path) {
  constexpr size_t kMaxBytes = 16 << 20;
  FILE* file = std::fopen(path.c_str(), "re");
  if (file == nullptr) return {};
  std::string text;
  char block[4096];
  while (text.size() <= kMaxBytes && !std::feof(file) && !std::ferror(file)) {
    text.append(block, std::fread(block, 1, sizeof(block), file));
  }
  const int error = std::ferror(file) ? errno : text.size() > kMaxBytes ? EFBIG : 0;
  std::fclose(file);
  errno = error;
  if (error != 0) return {};
  return text;
}

void WriteText(const std::string& path, const std::string& text) {
  if (struct stat status; lstat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    Fail("cannot write " + path + ": it is not a regular file");
  }
  const std::string partial = Format("%s.%d.partial", path.c_str(), getpid());
  FILE* file = std::fopen(partial.c_str(), "we");
  const bool written = file != nullptr && std::fputs(text.c_str(), file) >= 0;
  if (file == nullptr || std::fclose(file) != 0 || !written ||
      std::rename(partial.c_str(), path.c_str()) != 0) {
    const std::string why = std::strerror(errno);
    std::remove(partial.c_str());
    Fail("cannot write " + path + ": " + why);
  }
}

}  // namespace kernelgate::cpu
