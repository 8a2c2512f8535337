#pragma once

#include <charconv>
#include <string>
#include <string_view>

#include "graph/error.h"

namespace netparity {

// Whether a word may hold the character without quotes.
bool IsWordCharacter(char c);

// Splits the text form into words, quoted strings and punctuation, skipping spaces and
// // comments. Every method throws if the text does not go on as it expects.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  // Of the last token read.
  int line() const;
  bool AtEnd();

  bool Accept(char punctuation);
  void Expect(char punctuation);
  // Consumes the keyword if it is next. A name that is spelled like one must be quoted.
  bool AcceptKeyword(std::string_view keyword);

  std::string_view Word();
  // A word, or a quoted string with C's escapes.
  std::string Name();
  // Passes over one token of any kind.
  void Skip();

  template <typename T>
  T Number() {
    const std::string_view word = Word();
    T value{};
    const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
    if (error != std::errc() || end != word.end()) Fail("\"{}\" is not a valid number here", word);
    return value;
  }

  // Reads items separated by commas, up to and including `close`.
  template <typename ReadItem>
  void List(char close, const ReadItem& read_item) {
    if (Accept(close)) return;
    read_item();
    while (Accept(',')) read_item();
    Expect(close);
  }

 private:
  // The text from the next token on.
  std::string_view Rest();
  std::string_view PeekWord();
  void Consume(size_t length);
  [[noreturn]] void FailExpecting(std::string_view expected);

  std::string_view text_;
  size_t position_ = 0;
  size_t last_token_ = 0;
};

}  // namespace netparity
