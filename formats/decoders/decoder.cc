#include "formats/decoders/decoder.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <tuple>

#include "graph/error.h"

namespace netparity {
namespace {

using Declarations = std::vector<Declaration>;
using Words = std::vector<std::string>;

constexpr auto kRoles = std::to_array<std::string_view>(
    {"tokens", "mask", "positions", "places", "branch", "logits", "constant", "cache"});

size_t RankOf(const Declaration& port) { return port.shape ? port.shape->size() : SIZE_MAX; }
bool Mentions(const Declaration& port, std::string_view word) {
  return absl::StrContainsIgnoreCase(port.name, word);
}
bool IsWhole(const Declaration& port) { return port.dtype && IsInteger(*port.dtype); }

bool IsOfEncoder(const Declaration& port) {
  const auto is_theirs = [](const DeclaredExtent& extent) {
    return absl::StrContains(extent.symbol, "encoder");
  };
  return Mentions(port, "encoder") || Mentions(port, "cross") ||
         (port.shape && std::ranges::any_of(*port.shape, is_theirs));
}

// Those that a past and its present have in common: "0" and "key" of past_key_values.0.key.
Words TellingWords(std::string_view name) {
  constexpr auto kIdle = std::to_array<std::string_view>(
      {"past", "present", "cache", "new", "next", "updated", "in", "input", "out", "output"});
  Words words =
      absl::StrSplit(absl::StrReplaceAll(absl::AsciiStrToLower(name), {{"key_values", ""}}),
                     absl::ByAnyChar("_.-/:"), absl::SkipEmpty());
  std::erase_if(words,
                [&](const std::string& word) { return std::ranges::count(kIdle, word) > 0; });
  return words;
}

// The same for the same cache of two exports.
std::tuple<int, bool, bool> PlaceOf(const Cache& cache) {
  const Words words = TellingWords(cache.past.name);
  int layer = 0;
  const bool has_layer = std::ranges::any_of(
      words, [&](const std::string& word) { return absl::SimpleAtoi(word, &layer); });
  return {has_layer ? layer : 0, cache.is_cross,
          std::ranges::count(words, "value") + std::ranges::count(words, "v") > 0};
}

// Takes ports out of the interface as it finds their roles.
class Recognizer {
 public:
  Recognizer(const Interface& interface, const std::vector<std::string>& roles)
      : inputs_(interface.inputs), outputs_(interface.outputs) {
    for (const std::string& role : roles) {
      const std::pair<std::string, std::string> parts =
          absl::StrSplit(role, absl::MaxSplits('=', 1));
      Require(role.find('=') != std::string::npos && std::ranges::count(kRoles, parts.first) > 0,
              "expected none or ROLE=NAME, got {:?}; the roles are: {}", role,
              fmt::join(kRoles, ", "));
      given_[parts.first].push_back(parts.second);
    }
  }

  std::optional<Decoder> Run() && {
    for (const std::string& name : given_["constant"])
      decoder_.constants.push_back(TakeNamed(inputs_, name));
    const std::optional<Declaration> tokens = TakeInputs();
    const std::optional<Declaration> logits =
        Take(outputs_, "logits", [](const Declaration& port) { return Mentions(port, "logits"); });
    if (!tokens) return std::nullopt;
    decoder_.tokens = *tokens;
    Require(RankOf(*tokens) == 2, "the tokens must be [batch, length], and {} is not",
            tokens->name);
    TakeCaches();
    if (std::ranges::all_of(decoder_.caches, &Cache::is_cross) || (!logits && outputs_.empty()))
      return std::nullopt;
    const Declaration& scores = logits ? *logits : outputs_[0];
    decoder_.logits = scores.name;
    NoteRestriction(scores);
    for (const Declaration& input : inputs_) {
      if (IsOfEncoder(input) && input.shape && input.dtype) {
        decoder_.constants.push_back(input);
      } else {
        decoder_.unknown.push_back(input.name);
      }
    }
    std::ranges::stable_sort(decoder_.caches, {}, PlaceOf);
    return std::move(decoder_);
  }

 private:
  static Declaration TakeAt(Declarations& ports, Declarations::iterator place) {
    Declaration port = std::move(*place);
    ports.erase(place);
    return port;
  }

  Declaration TakeNamed(Declarations& ports, std::string_view name) const {
    const auto found = std::ranges::find(ports, name, &Declaration::name);
    const bool is_input = &ports == &inputs_;
    Require(found != ports.end(), "there is no {} {:?} that has no other role",
            is_input ? "input" : "output", name);
    Require(!is_input || (found->shape && found->dtype),
            "the input {} declares no shape or no type", name);
    return TakeAt(ports, found);
  }

  // A role that is given with no name is nobody's.
  template <typename Guess>
  std::optional<Declaration> Take(Declarations& ports, const std::string& role,
                                  const Guess& guess) {
    if (const Words& names = given_[role]; !names.empty())
      return names.back().empty() ? std::nullopt : std::optional(TakeNamed(ports, names.back()));
    const auto is_spoken_for = [&](const Declaration& port) {
      return std::ranges::any_of(std::views::values(given_), [&](const Words& names) {
        return std::ranges::count(names, port.name) > 0;
      });
    };
    const auto found = std::ranges::find_if(
        ports, [&](const Declaration& port) { return guess(port) && !is_spoken_for(port); });
    return found == ports.end() ? std::nullopt : std::optional(TakeAt(ports, found));
  }

  // Gives the tokens.
  std::optional<Declaration> TakeInputs() {
    const auto take = [&](const char* role, size_t rank,
                          std::initializer_list<std::string_view> words, bool is_whole) {
      return Take(inputs_, role, [&](const Declaration& port) {
        return RankOf(port) == rank && port.dtype && (IsWhole(port) || !is_whole) &&
               !IsOfEncoder(port) && std::ranges::any_of(words, std::bind_front(Mentions, port));
      });
    };
    decoder_.mask = take("mask", 2, {"attention_mask", "attn_mask"}, /*is_whole=*/false);
    decoder_.positions = take("positions", 2, {"position", "pos_ids"}, /*is_whole=*/true);
    decoder_.places = take("places", 1, {"cache_position"}, /*is_whole=*/true);
    decoder_.branch = take("branch", 1, {"use_cache"}, /*is_whole=*/false);
    for (const std::optional<Declaration>& port : {decoder_.mask, decoder_.positions}) {
      if (port) Require(RankOf(*port) == 2, "{} must be [batch, length]", port->name);
    }
    if (decoder_.places)
      Require(RankOf(*decoder_.places) == 1, "{} must be [length]", decoder_.places->name);
    return take("tokens", 2, {"input_ids", "tokens", "token_ids"}, /*is_whole=*/true);
  }

  // The open one that is no batch. If there are several, it is the one that grows.
  std::optional<int64_t> AxisOf(const Declaration& past, const Declaration& present) const {
    const std::vector<DeclaredExtent>& extents = past.shape.value();
    const std::string& batch = decoder_.tokens.shape.value()[0].symbol;
    std::optional<int64_t> found;
    for (int64_t axis = std::ssize(extents) - 1; axis > 0; --axis) {
      const auto& [size, symbol] = extents[axis];
      if (size || (symbol == batch && !symbol.empty())) continue;
      const bool grows =
          RankOf(present) == extents.size() && present.shape.value()[axis].symbol != symbol;
      if (grows && !symbol.empty()) return axis;
      found = axis;
    }
    return found;
  }

  bool AddCache(const Declaration& past, const Declaration& present) {
    const std::optional<int64_t> axis = AxisOf(past, present);
    if (!axis) return false;
    decoder_.caches.push_back({past, present.name, *axis, IsOfEncoder(past)});
    if (RankOf(present) == RankOf(past) && !decoder_.caches.back().is_cross) {
      const std::string length =
          absl::StrReplaceAll(present.shape.value()[*axis].symbol, {{" ", ""}});
      decoder_.takes_one_token |= length.ends_with("+1");
    }
    return true;
  }

  void TakeGivenCaches() {
    for (const std::string& pair : given_["cache"]) {
      // A name may itself hold colons.
      const auto is_past = [&](const Declaration& input) {
        return pair.starts_with(input.name + ":");
      };
      const auto found = std::ranges::find_if(inputs_, is_past);
      Require(found != inputs_.end(),
              "expected cache=PAST:PRESENT with an input and an output, got {:?}", pair);
      const Declaration past = TakeNamed(inputs_, std::string(found->name));
      Require(AddCache(past, TakeNamed(outputs_, pair.substr(past.name.size() + 1))),
              "the cache {} has no open axis besides the batch", past.name);
    }
  }

  void TakeCaches() {
    TakeGivenCaches();
    Declarations pasts;
    std::ranges::copy_if(inputs_, std::back_inserter(pasts), [](const Declaration& port) {
      return (Mentions(port, "past") || Mentions(port, "cache")) && port.shape &&
             port.shape->size() >= 3 && port.dtype;
    });
    std::map<Words, Declaration> by_words;
    for (const Declaration& output : outputs_) by_words.emplace(TellingWords(output.name), output);
    const bool has_names = std::ranges::any_of(
        pasts, [&](const Declaration& past) { return by_words.contains(TellingWords(past.name)); });
    // PyTorch names an output after its last operator, unless it is told otherwise.
    const Declarations in_order(
        outputs_.end() - (has_names || outputs_.size() < pasts.size() ? 0 : pasts.size()),
        outputs_.end());
    for (size_t i = 0; i < pasts.size(); ++i) {
      auto named = by_words.extract(TellingWords(pasts[i].name));
      if (!named && in_order.empty()) continue;
      const Declaration& present = named ? named.mapped() : in_order[i];
      if (!AddCache(pasts[i], present)) continue;
      TakeNamed(inputs_, pasts[i].name);
      TakeNamed(outputs_, present.name);
    }
  }

  void NoteRestriction(const Declaration& logits) {
    const auto is_one = [](const DeclaredExtent& extent) {
      return extent.size == 1 || extent.symbol == "1";
    };
    decoder_.takes_one_token |= is_one(decoder_.tokens.shape.value()[1]) ||
                                (RankOf(logits) == 3 && logits.shape.value()[1].symbol == "1");
  }

  Declarations inputs_;
  Declarations outputs_;
  std::map<std::string, Words> given_;
  Decoder decoder_;
};

}  // namespace

const Cache& Decoder::first_cache() const {
  return *std::ranges::find(caches, false, &Cache::is_cross);
}

std::optional<Decoder> RecognizeDecoder(const Interface& interface,
                                        const std::vector<std::string>& roles) {
  if (std::ranges::count(roles, "none") > 0) return std::nullopt;
  return WithContext("the decoder's roles", [&] {
    std::optional<Decoder> decoder = Recognizer(interface, roles).Run();
    Require(decoder || roles.empty(),
            "it needs tokens, logits and a cache that grows; name them as in tokens=NAME, "
            "logits=NAME and cache=PAST:PRESENT");
    return decoder;
  });
}

std::string format_as(const Decoder& decoder) {
  std::string text = "tokens " + decoder.tokens.name;
  for (const auto& [role, port] :
       {std::pair("mask", &decoder.mask), std::pair("positions", &decoder.positions),
        std::pair("places", &decoder.places), std::pair("branch", &decoder.branch)}) {
    if (*port) text += fmt::format(", {} {}", role, (*port)->name);
  }
  const Cache& first = decoder.first_cache();
  return fmt::format(
      "{}, logits {}, cache {}:{}{}", text, decoder.logits, first.past.name, first.present,
      decoder.caches.size() > 1 ? fmt::format(" and {} more", decoder.caches.size() - 1) : "");
}

}  // namespace netparity
