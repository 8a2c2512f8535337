#include "graph/text/scanner.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include <algorithm>

namespace netparity {

namespace {

// At or past the end if there is none.
size_t ClosingQuote(std::string_view string) {
  size_t end = 1;
  while (end < string.size() && string[end] != '"') end += string[end] == '\\' ? 2 : 1;
  return end;
}

}  // namespace

bool IsWordCharacter(char c) {
  return absl::ascii_isalnum(c) || std::string_view("_./#:+-").find(c) != std::string_view::npos;
}

int Scanner::line() const {
  return 1 + static_cast<int>(std::ranges::count(text_.substr(0, last_token_), '\n'));
}

bool Scanner::AtEnd() { return Rest().empty(); }

bool Scanner::Accept(char punctuation) {
  if (!Rest().starts_with(punctuation)) return false;
  Consume(1);
  return true;
}

void Scanner::Expect(char punctuation) {
  if (!Accept(punctuation)) FailExpecting(fmt::format("'{}'", punctuation));
}

bool Scanner::AcceptKeyword(std::string_view keyword) {
  if (PeekWord() != keyword) return false;
  Consume(keyword.size());
  return true;
}

std::string_view Scanner::Word() {
  const std::string_view word = PeekWord();
  if (word.empty()) FailExpecting("a name or a number");
  Consume(word.size());
  return word;
}

std::string Scanner::Name() {
  const std::string_view rest = Rest();
  if (!rest.starts_with('"')) return std::string(Word());
  const size_t end = ClosingQuote(rest);
  if (end >= rest.size()) FailExpecting("a string with a closing quote");
  Consume(end + 1);
  std::string name;
  Require(absl::CUnescape(rest.substr(1, end - 1), &name), "a string has a bad escape");
  return name;
}

void Scanner::Skip() {
  const std::string_view rest = Rest();
  const size_t length = rest.starts_with('"') ? ClosingQuote(rest) + 1 : PeekWord().size();
  Consume(std::min(std::max<size_t>(length, 1), rest.size()));
}

std::string_view Scanner::Rest() {
  while (position_ < text_.size()) {
    if (absl::ascii_isspace(text_[position_])) {
      ++position_;
    } else if (text_.substr(position_).starts_with("//")) {
      position_ = std::min(text_.find_first_of("\r\n", position_), text_.size());
    } else {
      break;
    }
  }
  return text_.substr(position_);
}

std::string_view Scanner::PeekWord() {
  const std::string_view rest = Rest();
  return rest.substr(0, std::ranges::find_if_not(rest, IsWordCharacter) - rest.begin());
}

void Scanner::Consume(size_t length) {
  last_token_ = position_;
  position_ += length;
}

void Scanner::FailExpecting(std::string_view expected) {
  const std::string_view rest = Rest();
  if (rest.empty()) Fail("expected {}, but the text ends", expected);
  last_token_ = position_;
  Fail("expected {}, got {:?}", expected, rest.substr(0, std::min<size_t>(rest.find('\n'), 20)));
}

}  // namespace netparity
