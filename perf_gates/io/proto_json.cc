#include "kernelgate/perf_gates/io/proto_json.h"

#include <cstdlib>
#include <memory>
#include <vector>

#include "absl/strings/str_cat.h"
#include "google/protobuf/util/json_util.h"
#include "kernelgate/common/string_view.h"
#include "kernelgate/common/text.h"

namespace kernelgate::perf_gates {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// Messages quote other programs' output, and protobuf refuses a string that is not UTF-8.
void MendStrings(Message& message) {
  const auto& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const bool is_string = field->type() == FieldDescriptor::TYPE_STRING;
    if (!is_string && field->type() != FieldDescriptor::TYPE_MESSAGE) continue;
    if (!field->is_repeated()) {
      is_string
          ? reflection.SetString(&message, field, ValidUtf8(reflection.GetString(message, field)))
          : MendStrings(*reflection.MutableMessage(&message, field));
      continue;
    }
    for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
      is_string
          ? reflection.SetRepeatedString(&message, field, i,
                                         ValidUtf8(reflection.GetRepeatedString(message, field, i)))
          : MendStrings(*reflection.MutableRepeatedMessage(&message, field, i));
    }
  }
}

// Found by text, for a file that a newer version has changed too much to parse.
int VersionInText(StringView json, const std::string& field) {
  const size_t colon = json.find(':', json.find('"' + field + '"'));
  if (colon == StringView::npos) return 0;
  return static_cast<int>(std::strtol(std::string(json.substr(colon + 1, 9)).c_str(), nullptr, 10));
}

}  // namespace

std::string ToJson(const Message& message) {
  const std::unique_ptr<Message> mended(message.New());
  mended->CopyFrom(message);
  MendStrings(*mended);
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  options.preserve_proto_field_names = true;
  std::string json;
  // Only invalid strings and well-known types, of which we have none, can make this fail.
  if (!google::protobuf::util::MessageToJsonString(*mended, &json, options).ok()) std::abort();
  return json;
}

absl::Status FromJson(StringView json, Message& message) {
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  const auto status =
      google::protobuf::util::JsonStringToMessage({json.data(), json.size()}, &message, options);
  return status.ok() ? absl::OkStatus() : absl::InvalidArgumentError(std::string(status.message()));
}

absl::Status FromVersionedJson(StringView json, int newest, Message& message) {
  const FieldDescriptor* field = message.GetDescriptor()->FindFieldByNumber(1);
  const std::string name(field->name());
  const absl::Status status = FromJson(json, message);
  const int version =
      status.ok() ? message.GetReflection()->GetInt32(message, field) : VersionInText(json, name);
  if (version > newest) {
    return absl::InvalidArgumentError(absl::StrCat(
        name, " is ", version, ", but this kernelgate reads up to ", newest, ": upgrade it"));
  }
  if (status.ok() && version < 1) return absl::InvalidArgumentError(name + " is missing");
  return status;
}

}  // namespace kernelgate::perf_gates
