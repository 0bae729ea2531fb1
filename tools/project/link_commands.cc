#include "kernelgate/tools/project/link_commands.h"

#include <algorithm>
#include <filesystem>

#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/readers/json.h"

namespace kernelgate::perf_gates {
namespace {

namespace fs = std::filesystem;

constexpr char kCMakeApi[] = "/.cmake/api/v1";

std::string Text(const Json& value) { return std::string(value.text()); }

// A value lives as long as its document.
struct Document {
  JsonText text;
  JsonParser parser = {};

  absl::StatusOr<Json> Read(const fs::path& path) {
    KG_ASSIGN_OR_RETURN(text.json, ReadFile(path));
    return parser.Parse(text);
  }
};

Words ShellWords(const std::string& text) {
  Words words(1);
  char quote = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\\' && quote != '\'' && at + 1 < text.size()) {
      words.back() += text[++at];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else if (c == ' ' && quote == 0) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  return words;
}

Words LinkOf(const Json& target, const fs::path& build_folder) {
  // Ninja links in the top folder, and make in the target's own.
  const fs::path directory = PathExists(build_folder / "build.ninja")
                                 ? build_folder
                                 : build_folder / Text(target["paths"]["build"]);
  Words command;
  for (const Json& fragment : target["link"]["commandFragments"].items()) {
    for (const std::string& word : ShellWords(Text(fragment["fragment"]))) {
      const bool is_path = !word.starts_with('-') && !word.starts_with('@');
      command.push_back(is_path ? (directory / word).lexically_normal().string() : word);
    }
  }
  return command;
}

}  // namespace

absl::StatusOr<CommandsByTarget> ParseActionQuery(const std::string& json) {
  Document document = {{json}};
  KG_ASSIGN_OR_RETURN(const Json root, document.parser.Parse(document.text));
  std::map<double, std::string> names;
  for (const Json& target : root["targets"].items()) {
    const std::string label = Text(target["label"]);
    names[target["id"].number().value_or(0)] = label.substr(label.rfind(':') + 1);
  }
  CommandsByTarget commands;
  for (const Json& action : root["actions"].items()) {
    Words& command = commands[names[action["targetId"].number().value_or(0)]];
    for (const Json& word : action["arguments"].items()) {
      command.push_back(Text(word));
    }
    for (const Json& file : action["paramFiles"].items()) {
      if (std::erase(command, "@" + Text(file["execPath"])) == 0) continue;
      for (const Json& word : file["arguments"].items()) {
        command.push_back(Text(word));
      }
    }
  }
  return commands;
}

absl::Status AskForCMakeLinks(const std::string& build_folder) {
  return WriteFileAtomically(build_folder + kCMakeApi + "/query/client-kernelgate/codemodel-v2",
                             "");
}

absl::StatusOr<CommandsByTarget> ReadCMakeLinks(const std::string& build_folder) {
  const fs::path replies = build_folder + kCMakeApi + "/reply";
  KG_ASSIGN_OR_RETURN(Words indexes, ListDirectory(replies));
  std::erase_if(indexes, [](const fs::path& path) {
    return !path.filename().string().starts_with("index-");
  });
  if (indexes.empty()) return absl::NotFoundError("CMake did not describe the build");
  Document index_file, model_file, target_file;
  KG_ASSIGN_OR_RETURN(const Json index, index_file.Read(indexes.back()));
  const Json reply = index["reply"]["client-kernelgate"]["codemodel-v2"];
  KG_ASSIGN_OR_RETURN(const Json model, model_file.Read(replies / Text(reply["jsonFile"])));

  CommandsByTarget commands;
  const std::vector<Json> configurations = model["configurations"].items();
  for (const Json& configuration : configurations) {
    if (configurations.size() > 1 && Text(configuration["name"]) != "Release") continue;
    for (const Json& entry : configuration["targets"].items()) {
      KG_ASSIGN_OR_RETURN(const Json target, target_file.Read(replies / Text(entry["jsonFile"])));
      // A program's own objects are not among its link's fragments.
      const bool only_libraries =
          std::ranges::all_of(target["sources"].items(), [](const Json& source) {
            const fs::path path = Text(source["path"]);
            return path.string().ends_with("kernelgate/empty.cc") ||
                   (!source["compileGroupIndex"].exists() && path.extension() != ".o");
          });
      if (only_libraries) commands[Text(target["name"])] = LinkOf(target, build_folder);
    }
  }
  return commands;
}

}  // namespace kernelgate::perf_gates
