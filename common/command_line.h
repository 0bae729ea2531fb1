// Every program parses its flags and subcommands with this. It wraps CLI11, which is slow to
// compile, so that only one file includes that library.

#ifndef KERNELGATE_COMMON_COMMAND_LINE_H_
#define KERNELGATE_COMMON_COMMAND_LINE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}  // namespace CLI

namespace kernelgate {

// What a command takes, for shell completion.
struct Syntax {
  struct Flag {
    std::string name;  // "--out"
    std::string help;
    bool takes_value;
    std::vector<std::string> choices;
  };

  std::string name;
  std::string description;
  std::vector<Flag> flags = {};
  std::vector<std::string> positional_choices = {};
  std::vector<Syntax> subcommands = {};
};

// `names` is "--flag", a positional's name, or both with a comma between. "--a-b" also answers to
// "--a_b". Values are written through the references, which must last until Parse returns.
class Command {
 public:
  static constexpr int kMaxCount = 10000;

  Command(const std::string& name, const std::string& description, const std::string& examples);

  // `run` is called by Parse if this subcommand is chosen, and gives the exit code.
  Command Subcommand(const std::string& name, const std::string& description,
                     const std::string& examples = "", std::function<int()> run = nullptr);

  void Switch(const std::string& names, bool& value, const std::string& help);
  void Text(const std::string& names, const char* type, std::string& value,
            const std::string& help);
  void RequiredText(const std::string& names, const char* type, std::string& value,
                    const std::string& help);
  // A flag may be repeated, and a positional takes all that are left.
  void List(const std::string& names, const char* type, std::vector<std::string>& values,
            const std::string& help);
  void OneOf(const std::string& names, const std::vector<std::string>& choices, std::string& value,
             const std::string& help);
  // Takes the arguments that nothing else does, in order, in place of refusing them.
  void Others(std::vector<std::string>& values);
  void Count(const std::string& names, int min, int& value, const std::string& help,
             int max = kMaxCount);
  // "2/4" gives 2 and 4.
  void Part(const std::string& names, int& number, int& count, const std::string& help);
  void Seed(std::optional<uint64_t>& value, const std::string& help);
  // "3%" gives 0.03. A bare number could mean either, so it is refused.
  void Percent(const std::string& names, std::optional<double>& value, const std::string& help);
  // Adds a flag of any other type. `read` stores the value, and says whether the text was valid.
  void Custom(const std::string& names, const char* type, const std::string& expected,
              const std::string& help, std::function<bool(const std::string&)> read);

  // Adds --version, which prints `text`.
  void Version(const std::string& text);

  Syntax GetSyntax() const;

  // Returns an exit code after help, a usage error or a subcommand; otherwise nothing.
  std::optional<int> Parse(std::vector<std::string> arguments);

 private:
  struct Root;
  Command(std::shared_ptr<Root> root, CLI::App* app) : root_(std::move(root)), app_(app) {}

  std::shared_ptr<Root> root_;
  CLI::App* app_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_COMMON_COMMAND_LINE_H_
