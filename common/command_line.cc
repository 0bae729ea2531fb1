#include "kernelgate/common/command_line.h"

#include <algorithm>
#include <map>

#include "CLI/CLI.hpp"
#include "kernelgate/common/exit_codes.h"
#include "kernelgate/common/string_util.h"

namespace kernelgate {

struct Command::Root {
  CLI::App app;
  std::function<int()> chosen;
  std::map<const CLI::Option*, std::vector<std::string>> choices;
};

Command::Command(const std::string& name, const std::string& description,
                 const std::string& examples)
    : root_(std::make_shared<Root>()), app_(&root_->app) {
  app_->name(name)->description(description)->footer(examples);
#if CLI11_VERSION_MAJOR > 2 || CLI11_VERSION_MINOR >= 6
  // Wrapping would break the examples' lines.
  app_->get_formatter()->enable_footer_formatting(false);
#endif
  app_->option_defaults()->take_last();
}

Command Command::Subcommand(const std::string& name, const std::string& description,
                            const std::string& examples, std::function<int()> run) {
  app_->require_subcommand(0, 1);
  CLI::App* app = app_->add_subcommand(name, description)->footer(examples);
  if (run) app->callback([root = root_.get(), run = std::move(run)] { root->chosen = run; });
  return {root_, app};
}

void Command::Switch(const std::string& names, bool& value, const std::string& help) {
  app_->add_flag(names, value, help);
}

void Command::Text(const std::string& names, const char* type, std::string& value,
                   const std::string& help) {
  app_->add_option(names, value, help)->type_name(type);
}

void Command::RequiredText(const std::string& names, const char* type, std::string& value,
                           const std::string& help) {
  // Given twice, a positional would hide the first value.
  app_->add_option(names, value, help)
      ->type_name(type)
      ->required()
      ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
}

void Command::List(const std::string& names, const char* type, std::vector<std::string>& values,
                   const std::string& help) {
  CLI::Option* option = app_->add_option(names, values, help)->type_name(type)->take_all();
  if (names.starts_with('-')) option->allow_extra_args(false);
}

void Command::OneOf(const std::string& names, const std::vector<std::string>& choices,
                    std::string& value, const std::string& help) {
  CLI::Option* option = app_->add_option(names, value, help)->check(CLI::IsMember(choices));
  if (option->get_positional()) option->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  root_->choices[option] = choices;
}

void Command::Others(std::vector<std::string>& values) {
  app_->allow_extras()->final_callback([app = app_, &values] { values = app->remaining(); });
}

void Command::Custom(const std::string& names, const char* type, const std::string& expected,
                     const std::string& help, std::function<bool(const std::string&)> read) {
  const auto check = [=, read = std::move(read)](const std::string& text) {
    if (!read(text)) throw CLI::ValidationError(names, "'" + text + "' is not " + expected);
  };
  app_->add_option_function<std::string>(names, check, help)->type_name(type);
}

void Command::Count(const std::string& names, int min, int& value, const std::string& help,
                    int max) {
  Custom(names, "N", StringPrintf("a whole number from %d to %d", min, max), help,
         [&value, min, max](const std::string& text) {
           value = ToNumber<int>(text).value_or(min - 1);
           return value >= min && value <= max;
         });
}

void Command::Part(const std::string& names, int& number, int& count, const std::string& help) {
  Custom(names, "I/N", "a part such as 2/4, counted from 1", help,
         [&number, &count](const std::string& text) {
           const std::vector<std::string> fields = SplitFields(text, "/");
           number = ToNumber<int>(fields.front()).value_or(0);
           count = ToNumber<int>(fields.back()).value_or(0);
           return fields.size() == 2 && number >= 1 && number <= count && count <= kMaxCount;
         });
}

void Command::Seed(std::optional<uint64_t>& value, const std::string& help) {
  Custom("--seed", "N", "a whole number", help, [&value](const std::string& text) {
    value = ToNumber<uint64_t>(text);
    return value.has_value();
  });
}

void Command::Percent(const std::string& names, std::optional<double>& value,
                      const std::string& help) {
  Custom(names, "PERCENT", "a percentage such as 3%", help, [&value](const std::string& text) {
    const double percent =
        text == "0" ? 0 : ToNumber<double>(text.substr(0, text.size() - 1)).value_or(-1);
    value = percent / 100;
    return (text == "0" || text.ends_with('%')) && percent >= 0 && percent < 1e6;
  });
}

void Command::Version(const std::string& text) { app_->set_version_flag("--version", text); }

Syntax Command::GetSyntax() const {
  Syntax syntax = {app_->get_name(), app_->get_description()};
  for (const CLI::Option* option : app_->get_options()) {
    const std::vector<std::string>& choices = root_->choices[option];
    if (option->get_positional() && !choices.empty()) syntax.positional_choices = choices;
    for (const std::string& name : option->get_lnames()) {
      syntax.flags.push_back(
          {"--" + name, option->get_description(), option->get_items_expected_max() > 0, choices});
    }
  }
  for (CLI::App* app : app_->get_subcommands([](CLI::App*) { return true; })) {
    syntax.subcommands.push_back(Command(root_, app).GetSyntax());
  }
  return syntax;
}

std::optional<int> Command::Parse(std::vector<std::string> arguments) {
  for (std::string& argument : arguments) {
    if (!argument.starts_with("--")) continue;
    std::replace(argument.begin(), std::find(argument.begin(), argument.end(), '='), '_', '-');
  }
  std::reverse(arguments.begin(), arguments.end());  // as CLI11 wants them
  try {
    app_->parse(arguments);
  } catch (const CLI::ParseError& error) {
    return app_->exit(error) == 0 ? kExitPass : kExitCouldNotJudge;
  }
  if (root_->chosen) return root_->chosen();
  if (app_->get_require_subcommand_max() == 0) return std::nullopt;
  std::cerr << app_->help();
  return kExitCouldNotJudge;
}

}  // namespace kernelgate
