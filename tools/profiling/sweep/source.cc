#include "kernelgate/tools/profiling/sweep/source.h"

#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/string_view.h"
#include "kernelgate/perf_gates/readers/decode.h"
#include "kernelgate/perf_gates/readers/fields.h"

namespace kernelgate::sweep {
namespace {

namespace fs = std::filesystem;

// docs/profiler.md states the same figures.
constexpr size_t kMaxBytes = size_t{16} << 20;
constexpr int kMaxIncludes = 1000;

// The path in a line such as `include: "sizes.yaml"  # a comment`.
std::optional<std::string> IncludedPath(StringView line) {
  if (!absl::ConsumePrefix(&line, "include")) return std::nullopt;
  line = absl::StripLeadingAsciiWhitespace(line);
  if (!absl::ConsumePrefix(&line, ":")) return std::nullopt;
  line = absl::StripAsciiWhitespace(line);
  if (line.starts_with('"') || line.starts_with('\'')) {
    return std::string(line.substr(1, line.find(line.front(), 1) - 1));
  }
  return std::string(absl::StripAsciiWhitespace(line.substr(0, line.find('#'))));
}

absl::StatusOr<std::string> ReadText(const std::string& path) {
  std::error_code error;
  if (fs::exists(path, error) && !fs::is_regular_file(path, error)) {
    // Each process of a run reads it, which a pipe would not allow.
    return absl::InvalidArgumentError(path + " is not a plain file");
  }
  KG_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, kMaxBytes));
  const absl::StatusOr<std::string> text = perf_gates::DecodeText(bytes);
  // Text copied from a web page is indented with no-break spaces.
  if (text.ok()) return absl::StrReplaceAll(*text, {{"\u00a0", " "}});
  StringView message = text.status().message();
  const bool has_line = absl::ConsumePrefix(&message, "line ");
  return absl::InvalidArgumentError(absl::StrCat(path, has_line ? ":" : ": ", message));
}

class Splicer {
 public:
  explicit Splicer(const std::vector<std::string>& folders) : folders_(folders) {}

  absl::Status Add(const fs::path& path, const Place& included_at) {
    const auto file = std::make_shared<const SourceFile>(
        SourceFile{path.lexically_normal().string(), included_at});
    const absl::StatusOr<std::string> text = ReadText(path.string());
    if (!text.ok()) {
      return included_at.file ? included_at.Mistake(text.status().message()) : text.status();
    }
    open_.push_back(path);
    Place place = {file, 0};
    for (const StringView line : absl::StrSplit(absl::StripSuffix(*text, "\n"), '\n')) {
      ++place.line;
      if (const std::optional<std::string> name = IncludedPath(line)) {
        KG_RETURN_IF_ERROR(Include(*name, place));
        continue;
      }
      absl::StrAppend(&source_.text, line, "\n");
      source_.places.push_back(place);
      if (source_.text.size() > kMaxBytes) {
        return place.Mistake("with its includes, the text passes the limit of ", kMaxBytes >> 20,
                             " MB here");
      }
    }
    open_.pop_back();
    return absl::OkStatus();
  }

  Source Finish() && { return std::move(source_); }

 private:
  absl::Status Include(const std::string& name, const Place& place) {
    if (name.empty()) return place.Mistake("include needs one path, on the same line");
    if (++includes_ > kMaxIncludes) {
      return place.Mistake("this include passes the limit of ", kMaxIncludes, " for one file");
    }
    std::vector<std::string> folders = {open_.back().parent_path().string()};
    folders.insert(folders.end(), folders_.begin(), folders_.end());
    for (const std::string& folder : folders) {
      const fs::path path = fs::path(folder) / name;
      if (!PathExists(path.string())) continue;
      for (const fs::path& outer : open_) {
        std::error_code error;
        if (!fs::equivalent(outer, path, error)) continue;
        return place.Mistake("an include cycle: ", outer.lexically_normal().string(),
                             " would include itself");
      }
      return Add(path, place);
    }
    if (folders.front().empty()) folders.front() = ".";
    return place.Mistake("cannot find ", perf_gates::Quoted(name), " from ",
                         absl::StrJoin(folders, " or "), "; --include-dir adds a folder");
  }

  const std::vector<std::string>& folders_;
  std::vector<fs::path> open_;
  int includes_ = 0;
  Source source_;
};

}  // namespace

std::string Place::Name() const { return absl::StrCat(file->path, ":", line); }

std::string Place::Says(const std::string& message) const {
  std::string text = absl::StrCat(Name(), ": ", message);
  for (const Place* at = &file->included_at; at->file; at = &at->file->included_at) {
    absl::StrAppend(&text, "\n  included from ", at->Name());
  }
  return text;
}

absl::StatusOr<Source> ReadSource(const std::string& path,
                                  const std::vector<std::string>& include_folders) {
  Splicer splicer(include_folders);
  KG_RETURN_IF_ERROR(splicer.Add(path, {}));
  return std::move(splicer).Finish();
}

}  // namespace kernelgate::sweep
