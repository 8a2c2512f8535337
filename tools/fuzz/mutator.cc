#include "tools/fuzz/mutator.h"

#include <google/protobuf/unknown_field_set.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <list>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace netparity::fuzz {

namespace {

using google::protobuf::UnknownField;
using google::protobuf::UnknownFieldSet;

size_t Below(size_t count, Random& random) { return random.Word() % count; }

int64_t Awkward(int64_t old, Random& random) {
  constexpr auto kEdges = std::to_array<int64_t>(
      {0, 1, -1, 2, -2, 3, 7, 64, 1000, 65536, 1 << 30, INT32_MAX, INT32_MIN, int64_t{1} << 32,
       int64_t{1} << 47, int64_t{1} << 62, INT64_MAX, INT64_MIN});
  if (Below(3, random) == 0)
    return static_cast<int64_t>(static_cast<uint64_t>(old) + Below(5, random) - 2);
  return kEdges.at(Below(kEdges.size(), random));
}

std::string WithDamagedBytes(std::string bytes, Random& random) {
  if (bytes.empty()) return {static_cast<char>(random.Word())};
  const size_t at = Below(bytes.size(), random);
  switch (Below(5, random)) {
    case 0:
      return bytes.substr(0, at);
    case 1:
      return bytes.erase(at, 1 + Below(8, random));
    case 2:
      return bytes.insert(at, bytes.substr(Below(bytes.size(), random), 1 + Below(8, random)));
    case 3:
      bytes[at] = static_cast<char>(bytes[at] ^ (1 << Below(8, random)));
      return bytes;
    default:
      bytes[at] = static_cast<char>(random.Word());
      return bytes;
  }
}

std::string WithAnotherWord(std::string text, Random& random) {
  const auto is_in_word = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-';
  };
  std::vector<std::string_view> words;
  for (auto at = std::ranges::find_if(text, is_in_word); at != text.end();) {
    const auto end = std::find_if_not(at, text.end(), is_in_word);
    words.emplace_back(at, end);
    at = std::find_if(end, text.end(), is_in_word);
  }
  if (words.empty()) return WithDamagedBytes(text, random);
  const std::string_view word = words[Below(words.size(), random)];
  const bool is_number = word.find_first_not_of("-0123456789") == std::string_view::npos;
  const std::string other = is_number ? std::to_string(Awkward(word.back() - '0', random))
                                      : std::string(words[Below(words.size(), random)]);
  return text.replace(word.data() - text.data(), word.size(), other);
}

// A message, taken apart as far as its strings parse as messages too.
class Tree {
 public:
  explicit Tree(const std::string& bytes) {
    Open(bytes, nullptr);
    // It grows meanwhile. A list keeps its places.
    for (Message& message : messages_) {
      for (int i = 0; i < message.fields.field_count(); ++i) {
        UnknownField* field = message.fields.mutable_field(i);
        fields_.emplace_back(&message.fields, i);
        if (field->type() != UnknownField::TYPE_LENGTH_DELIMITED) continue;
        strings_.emplace_back(field->length_delimited());
        constexpr size_t kMostMessages = 10000;
        if (messages_.size() < kMostMessages) Open(strings_.back(), field);
      }
    }
  }

  bool empty() const { return fields_.empty(); }

  std::string Mutated(Random& random) && {
    const auto [message, index] = fields_[Below(fields_.size(), random)];
    // The messages after it may point into it, and those before it hold it.
    while (&messages_.back().fields != message) messages_.pop_back();
    Change(*message, index, random);
    std::string bytes;
    for (const Message& next : std::views::reverse(messages_)) {
      if (!next.fields.SerializeToString(&bytes)) break;
      if (next.holder != nullptr) next.holder->set_length_delimited(bytes);
    }
    return bytes;
  }

 private:
  struct Message {
    UnknownFieldSet fields;
    UnknownField* holder;
  };

  void Open(const std::string& bytes, UnknownField* holder) {
    Message& message = messages_.emplace_back();
    message.holder = holder;
    std::string again;
    const bool is_message = message.fields.ParseFromString(bytes) &&
                            message.fields.SerializeToString(&again) && again == bytes;
    if (!is_message) messages_.pop_back();
  }

  void Change(UnknownFieldSet& message, int index, Random& random) {
    UnknownField& field = *message.mutable_field(index);
    const size_t choice = Below(8, random);
    if (choice == 0) {
      message.DeleteSubrange(index, 1);
    } else if (choice == 1) {
      UnknownFieldSet twin;
      twin.AddField(field);
      message.MergeFrom(twin);
    } else if (field.type() == UnknownField::TYPE_VARINT) {
      field.set_varint(Awkward(static_cast<int64_t>(field.varint()), random));
    } else if (field.type() == UnknownField::TYPE_FIXED32) {
      constexpr std::array kFloats = {0.0F, -1.0F, 1e-40F, 3e38F, INFINITY, NAN};
      field.set_fixed32(std::bit_cast<uint32_t>(kFloats.at(Below(kFloats.size(), random))));
    } else if (field.type() == UnknownField::TYPE_LENGTH_DELIMITED) {
      field.set_length_delimited(OtherString(std::string(field.length_delimited()), random));
    }
  }

  std::string OtherString(std::string bytes, Random& random) const {
    if (Below(3, random) == 0) return strings_[Below(strings_.size(), random)];
    if (bytes.empty() || bytes.size() % sizeof(int64_t) != 0)
      return WithDamagedBytes(bytes, random);
    // Perhaps the raw data of a shape.
    const int64_t value = Awkward(1, random);
    std::memcpy(&bytes[Below(bytes.size() / sizeof(value), random) * sizeof(value)], &value,
                sizeof(value));
    return bytes;
  }

  // Each after the one that holds it.
  std::list<Message> messages_;
  std::vector<std::pair<UnknownFieldSet*, int>> fields_;
  std::vector<std::string> strings_;
};

}  // namespace

std::string Mutated(std::string bytes, Random& random) {
  if (Below(4, random) == 0) return WithDamagedBytes(std::move(bytes), random);
  Tree tree(bytes);
  return tree.empty() ? WithAnotherWord(std::move(bytes), random) : std::move(tree).Mutated(random);
}

}  // namespace netparity::fuzz
