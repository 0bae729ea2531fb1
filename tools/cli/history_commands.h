// The subcommands that look back over commits.
#ifndef KERNELGATE_TOOLS_CLI_HISTORY_COMMANDS_H_
#define KERNELGATE_TOOLS_CLI_HISTORY_COMMANDS_H_

#include "kernelgate/tools/cli/commands.h"

namespace kernelgate::perf_gates {

// `invocation` must outlive the parsing.
void AddHistory(Command& parent, const Invocation& invocation);
void AddBisect(Command& parent, const Invocation& invocation);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_CLI_HISTORY_COMMANDS_H_
