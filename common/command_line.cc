#include "kernelgate/common/command_line.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "CLI/CLI.hpp"
#include "absl/strings/numbers.h"

namespace kernelgate {
namespace {

constexpr int kUsageError = 2;
constexpr int kMax = 10000;

}  // namespace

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
  root_->choices[app_->add_option(names, value, help)->check(CLI::IsMember(choices))] = choices;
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

void Command::Count(const std::string& names, int least, int& value, const std::string& help) {
  Custom(names, "N", "a whole number from " + std::to_string(least) + " to " + std::to_string(kMax),
         help, [&value, least](const std::string& text) {
           return absl::SimpleAtoi(text, &value) && value >= least && value <= kMax;
         });
}

void Command::Part(const std::string& names, int& number, int& count, const std::string& help) {
  Custom(names, "I/N", "a part such as 2/4, counted from 1", help,
         [&number, &count](const std::string& text) {
           const size_t slash = text.find('/');
           return slash != std::string::npos && absl::SimpleAtoi(text.substr(0, slash), &number) &&
                  absl::SimpleAtoi(text.substr(slash + 1), &count) && number >= 1 &&
                  number <= count && count <= kMax;
         });
}

void Command::Seed(std::optional<uint64_t>& value, const std::string& help) {
  Custom("--seed", "N", "a whole number", help,
         [&value](const std::string& text) { return absl::SimpleAtoi(text, &value.emplace()); });
}

void Command::Percent(const std::string& names, std::optional<double>& value,
                      const std::string& help) {
  Custom(names, "PERCENT", "a percentage such as 3%", help, [&value](const std::string& text) {
    double percent = 0;
    const bool valid = text == "0" || (text.ends_with('%') &&
                                       absl::SimpleAtod(text.substr(0, text.size() - 1), &percent));
    value = percent / 100;
    return valid && percent >= 0 && percent < 1e6;
  });
}

void Command::Duration(const std::string& names, std::optional<absl::Duration>& value,
                       const std::string& help) {
  Custom(names, "TIME", "a time such as 90s or 5m", help, [&value](const std::string& text) {
    absl::Duration& time = value.emplace();
    return (absl::ParseDuration(text, &time) || absl::ParseDuration(text + "s", &time)) &&
           time > absl::ZeroDuration();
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
    return app_->exit(error) == 0 ? 0 : kUsageError;
  }
  if (root_->chosen) return root_->chosen();
  if (app_->get_require_subcommand_max() == 0) return std::nullopt;
  std::cerr << app_->help();
  return kUsageError;
}

}  // namespace kernelgate
