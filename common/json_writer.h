// Writes JSON that no proto describes, with RapidJSON. It needs no compiled library.
//
//   ToJsonLine([&](JsonWriter& json) { json.Field("id", id).Field("shape", shape); })

#ifndef KERNELGATE_COMMON_JSON_WRITER_H_
#define KERNELGATE_COMMON_JSON_WRITER_H_

#include <concepts>
#include <string>
#include <string_view>

#include "kernelgate/common/text.h"
#include "rapidjson/stringbuffer.h"
#include "rapidjson/writer.h"

namespace kernelgate {

class JsonWriter {
 public:
  // Writes a boolean, a number, a string, a range as an array, or a function as the object whose
  // fields it writes. A byte that is not UTF-8 becomes U+FFFD.
  template <class T>
  void Value(const T& value) {
    if constexpr (std::same_as<T, bool>) {
      writer_.Bool(value);
    } else if constexpr (std::signed_integral<T>) {
      writer_.Int64(value);
    } else if constexpr (std::unsigned_integral<T>) {
      writer_.Uint64(value);
    } else if constexpr (std::floating_point<T>) {
      writer_.Double(value);
    } else if constexpr (std::convertible_to<T, std::string_view>) {
      const std::string text = ValidUtf8(value);
      writer_.String(text.data(), static_cast<rapidjson::SizeType>(text.size()));
    } else if constexpr (std::invocable<T, JsonWriter&>) {
      writer_.StartObject();
      value(*this);
      writer_.EndObject();
    } else {
      writer_.StartArray();
      for (const auto& item : value) Value(item);
      writer_.EndArray();
    }
  }

  template <class T>
  JsonWriter& Field(std::string_view name, const T& value) {
    Value(name);
    Value(value);
    return *this;
  }

  // Writes an array with an object for each item, whose fields `write_fields(item)` writes.
  JsonWriter& Objects(std::string_view name, const auto& items, const auto& write_fields) {
    Value(name);
    writer_.StartArray();
    for (const auto& item : items) Value([&](JsonWriter&) { write_fields(item); });
    writer_.EndArray();
    return *this;
  }

  std::string text() const { return {buffer_.GetString(), buffer_.GetSize()}; }

 private:
  rapidjson::StringBuffer buffer_;
  // Without the flag, a NaN would leave a field with no value. Python and our readers take NaN.
  rapidjson::Writer<rapidjson::StringBuffer, rapidjson::UTF8<>, rapidjson::UTF8<>,
                    rapidjson::CrtAllocator, rapidjson::kWriteNanAndInfFlag>
      writer_{buffer_};
};

// `value`, as JsonWriter::Value takes it, on one line that ends with a newline.
std::string ToJsonLine(const auto& value) {
  JsonWriter json;
  json.Value(value);
  return json.text() + "\n";
}

}  // namespace kernelgate

#endif  // KERNELGATE_COMMON_JSON_WRITER_H_
