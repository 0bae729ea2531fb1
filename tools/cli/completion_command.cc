// `completion`: scripts for bash and zsh, made from the commands' own definitions.

#include <memory>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "kernelgate/common/exit_codes.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/perf_gates/runner/publish.h"
#include "kernelgate/tools/cli/commands.h"

namespace kernelgate::perf_gates {
namespace {

constexpr char kCompletionExamples[] = R"(Examples:
  source <(kernelgate completion bash)
  kernelgate completion zsh > "${fpath[1]}/_kernelgate")";

// Both shells read this table. It sets `offers` for a command, "COMMAND -" (its flags) or
// "COMMAND --flag" (its values), and fails for anything else. No offers means file names.
constexpr char kTable[] = R"(_kernelgate_offers() {
  case $1 in
@CASES@    *) return 1 ;;
  esac
}
)";

constexpr char kBash[] = R"(@TABLE@
_kernelgate() {
  local at=kernelgate word offers=() typed=${COMP_WORDS[COMP_CWORD]} flag=${COMP_WORDS[COMP_CWORD - 1]}
  COMPREPLY=()
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if [[ $word == -- ]]; then return; fi
    if [[ $word != -* ]] && _kernelgate_offers "$at $word"; then at="$at $word"; fi
  done
  # Bash splits --flag=value into three words.
  if [[ $flag == = ]]; then flag=${COMP_WORDS[COMP_CWORD - 2]}; fi
  if [[ $typed == = ]]; then typed=; fi
  if [[ $flag == --* ]] && _kernelgate_offers "$at $flag"; then
    :
  elif [[ $typed == -* ]]; then
    _kernelgate_offers "$at -"
  else
    _kernelgate_offers "$at"
  fi
  for word in "${offers[@]}"; do
    if [[ $word == "$typed"* ]]; then COMPREPLY+=("$word"); fi
  done
}
complete -o default -F _kernelgate kernelgate
)";

constexpr char kZsh[] = R"zsh(#compdef kernelgate
@TABLE@
_kernelgate() {
  local at=kernelgate word flag=${words[CURRENT - 1]}
  local -a offers
  for word in "${(@)words[2,CURRENT - 1]}"; do
    if [[ $word == -- ]]; then _files; return; fi
    if [[ $word != -* ]] && _kernelgate_offers "$at $word"; then at="$at $word"; fi
  done
  offers=()
  if compset -P 1 '--*='; then
    _kernelgate_offers "$at ${IPREFIX%=}"
  elif [[ $flag == --* ]] && _kernelgate_offers "$at $flag"; then
    :
  elif [[ $PREFIX == -* ]]; then
    _kernelgate_offers "$at -"
  else
    _kernelgate_offers "$at"
  fi
  if (($#offers)); then _describe kernelgate offers; else _files; fi
}
# As a file on $fpath, this is the function's first call.
if [[ ${funcstack[1]} == _kernelgate ]]; then _kernelgate "$@"; else compdef _kernelgate kernelgate; fi
)zsh";

void AppendCases(const Syntax& syntax, const std::string& path, bool described, std::string& out) {
  const auto add = [&](const std::string& key, const Words& offers) {
    absl::StrAppend(&out, "    ", ShellQuote(key), ") offers=(", ShellJoin(offers), ") ;;\n");
  };
  const auto offer = [&](const std::string& name, const std::string& help) {
    return described ? absl::StrCat(name, ":", help) : name;
  };
  Words next = syntax.positional_choices, flags;
  for (const Syntax& each : syntax.subcommands) next.push_back(offer(each.name, each.description));
  for (const Syntax::Flag& flag : syntax.flags) {
    flags.push_back(offer(flag.name, flag.help));
    if (flag.takes_value) add(path + " " + flag.name, flag.choices);
  }
  add(path, next);
  add(path + " -", flags);
  for (const Syntax& each : syntax.subcommands) {
    AppendCases(each, path + " " + each.name, described, out);
  }
}

absl::Status Print(const Syntax& syntax, const std::string& shell) {
  if (shell.empty()) return absl::InvalidArgumentError("name a shell: bash or zsh");
  std::string cases;
  AppendCases(syntax, syntax.name, shell == "zsh", cases);
  const std::string table = absl::StrReplaceAll(kTable, {{"@CASES@", cases}});
  return WriteOutput("-", absl::StrReplaceAll(shell == "zsh" ? kZsh : kBash, {{"@TABLE@", table}}));
}

}  // namespace

void AddCompletion(Command& root) {
  auto shell = std::make_shared<std::string>();
  Command command = root.Subcommand("completion", "Print a shell's completion script",
                                    kCompletionExamples, [shell, &root] {
                                      const absl::Status status = Print(root.GetSyntax(), *shell);
                                      return status.ok() ? kExitPass : PublishError(status);
                                    });
  command.OneOf("shell", {"bash", "zsh"}, *shell, "Which shell");
}

}  // namespace kernelgate::perf_gates
