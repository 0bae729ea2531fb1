#include "kernelgate/perf_gates/policy/thresholds_writer.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "google/protobuf/text_format.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/string_view.h"
#include "kernelgate/common/text.h"
#include "kernelgate/perf_gates/policy/text_fields.h"

namespace kernelgate::perf_gates {
namespace {

namespace pb = google::protobuf;

constexpr char kNewFileHeader[] =
    "# proto-message: kernelgate.Thresholds\n"
    "# `kernelgate baseline update` rewrites the baselines, and keeps comments and policy.\n";

// On one line. `index` is -1 unless the field is repeated.
std::string ValueText(const pb::Message& message, const pb::FieldDescriptor* field, int index) {
  pb::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  printer.SetUseUtf8StringEscaping(true);
  std::string value;
  printer.PrintFieldValueToString(message, field, index, &value);
  const bool nested = field->type() == pb::FieldDescriptor::TYPE_MESSAGE;
  return absl::StrCat(field->name(), nested ? " { " : ": ", value, nested ? "}" : "");
}

// Empty if it is not set. Launches take a line for each kernel, and a model for each layer.
std::string FieldText(const pb::Message& message, const pb::FieldDescriptor* field) {
  if (!message.GetReflection()->HasField(message, field)) return "";
  const pb::Descriptor* type = field->message_type();
  if (type != Launches::descriptor() && type != LayerCosts::descriptor()) {
    return ValueText(message, field, -1);
  }
  const pb::Message& list = message.GetReflection()->GetMessage(message, field);
  const pb::FieldDescriptor* items = type->field(0);
  std::string text = absl::StrCat(field->name(), " {\n");
  for (int i = 0; i < list.GetReflection()->FieldSize(list, items); ++i) {
    absl::StrAppend(&text, "    ", ValueText(list, items, i), "\n");
  }
  return text + "  }";
}

size_t LineStart(StringView text, size_t at) { return text.substr(0, at).rfind('\n') + 1; }

// Past the rest of the line, if that holds no further token.
size_t PastTrailingComment(StringView text, size_t at) {
  const size_t next = text.find_first_not_of(" \t", at);
  if (next == StringView::npos) return text.size();
  if (text[next] != '#' && text[next] != '\n') return at;
  return std::min(text.find('\n', next), text.size() - 1) + 1;
}

bool IsBlank(StringView text) { return absl::StripAsciiWhitespace(text).empty(); }

void ReplaceField(std::string& text, const TextField& field, const std::string& wanted,
                  const std::string& indent) {
  std::string replacement;
  const StringView view = text;
  for (const auto comment : CommentsIn(view.substr(field.begin, field.end - field.begin))) {
    absl::StrAppend(&replacement, std::string(comment), "\n", indent);
  }
  replacement += wanted;
  if (field.end < text.size() && absl::ascii_isalpha(text[field.end])) replacement += ' ';
  text.replace(field.begin, field.end - field.begin, replacement);
  const size_t end = field.begin + replacement.size();
  const size_t line = LineStart(text, end), next = PastTrailingComment(text, end);
  if (IsBlank(text.substr(line, next - line))) text.erase(line, next - line);
}

// Edits the message whose fields start at `body`, from `old` to `wanted`, repeated fields aside.
void EditFields(std::string& text, size_t body, const pb::Message& old, const pb::Message& wanted,
                const std::string& indent) {
  const pb::Descriptor& descriptor = *wanted.GetDescriptor();
  for (int i = 0; i < descriptor.field_count(); ++i) {
    const pb::FieldDescriptor* field = descriptor.field(i);
    if (field->is_repeated()) continue;
    const std::string line = FieldText(wanted, field);
    if (line == FieldText(old, field)) continue;
    const std::vector<TextField> fields = ScanFields(text, body);
    const std::string name(field->name());
    const auto found = std::find_if(fields.begin(), fields.end(),
                                    [&](const TextField& other) { return other.name == name; });
    if (found != fields.end()) {
      ReplaceField(text, *found, line, indent);
      continue;
    }
    const size_t last = !fields.empty() ? fields.back().end : body > 0 ? body : text.size();
    const size_t at = PastTrailingComment(text, last);
    text.insert(at, absl::StrCat(at > 0 && text[at - 1] != '\n' ? "\n" : "", indent, line, "\n"));
  }
}

struct Block {
  CaseThreshold value;
  std::string text = "cases {\n}\n";  // with the comments above it
};

struct Layout {
  Thresholds thresholds;
  std::string header;
  std::map<std::string, Block> blocks;
  std::string footer;
};

std::string Tidy(StringView text) {
  const std::string stripped(absl::StripAsciiWhitespace(text));
  return stripped.empty() ? "" : stripped + "\n";
}

absl::StatusOr<Layout> Split(std::string text, const std::string& path) {
  Layout layout;
  if (text.empty()) {
    layout.header = kNewFileHeader;
    return layout;
  }
  KG_ASSIGN_OR_RETURN(layout.thresholds, ParseThresholds(text, path));
  text = absl::StrReplaceAll(DecodeUnicode(text), {{"\r\n", "\n"}});
  size_t done = 0;
  for (const TextField& field : ScanFields(text)) {
    const size_t end = PastTrailingComment(text, field.end);
    if (field.name != "cases") {
      layout.header.append(text, done, end - done);
    } else if (text[field.body - 1] == '[') {
      return absl::InvalidArgumentError(
          path + ": cannot edit a list of cases in [ ]: write each as cases { ... }");
    } else {
      // Above the first case, only the comments that touch it are its own.
      const size_t blank = layout.blocks.empty() ? text.rfind("\n\n", field.begin) : 0;
      if (blank != std::string::npos && blank > done) {
        layout.header.append(text, done, blank + 1 - done);
        done = blank;
      }
      const CaseThreshold& value = layout.thresholds.cases(static_cast<int>(layout.blocks.size()));
      layout.blocks[value.id()] = {value, Tidy(text.substr(done, end - done))};
    }
    done = end;
  }
  layout.header = Tidy(layout.header);
  layout.footer = Tidy(text.substr(done));
  return layout;
}

}  // namespace

absl::StatusOr<std::string> RewriteThresholds(const std::string& old_text, const Thresholds& wanted,
                                              const std::string& path,
                                              const std::vector<std::string>& other_texts) {
  KG_ASSIGN_OR_RETURN(Layout layout, Split(old_text, path));
  for (const std::string& other_text : other_texts) {
    if (auto other = Split(other_text, path); other.ok()) layout.blocks.merge(other->blocks);
  }
  Thresholds sorted = wanted;
  std::sort(sorted.mutable_cases()->pointer_begin(), sorted.mutable_cases()->pointer_end(),
            [](const auto* a, const auto* b) { return a->id() < b->id(); });

  std::string text = layout.header;
  EditFields(text, 0, layout.thresholds, sorted, "");
  for (const CaseThreshold& c : sorted.cases()) {
    auto found = layout.blocks.find(c.id());
    if (found == layout.blocks.end()) found = layout.blocks.find(c.renamed_from());
    Block block = found == layout.blocks.end() ? Block() : found->second;
    EditFields(block.text, ScanFields(block.text)[0].body, block.value, c, "  ");
    absl::StrAppend(&text, "\n", block.text);
  }
  if (!layout.footer.empty()) absl::StrAppend(&text, "\n", layout.footer);
  if (absl::StrContains(old_text, "\r\n")) absl::StrReplaceAll({{"\n", "\r\n"}}, &text);

  KG_ASSIGN_OR_RETURN(const Thresholds written, ParseThresholds(text, path));
  if (written.SerializeAsString() != sorted.SerializeAsString()) {
    return absl::InternalError(path + ": cannot rewrite this file without changing its meaning");
  }
  return text;
}

}  // namespace kernelgate::perf_gates
