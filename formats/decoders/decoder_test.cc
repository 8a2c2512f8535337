#include "formats/decoders/decoder.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "formats/decoders/calls.h"
#include "graph/testing/matchers.h"
#include "graph/testing/property.h"

namespace netparity::test {
namespace {

using testing::ElementsAre;

// "name:batch,3". A port of three axes or more holds floats.
std::vector<Declaration> Ports(std::string_view text) {
  std::vector<Declaration> ports;
  for (const std::string_view port : absl::StrSplit(text, ' ')) {
    const std::vector<std::string> words = absl::StrSplit(port, absl::ByAnyChar(":,"));
    Declaration& declared = ports.emplace_back(words[0], std::vector<DeclaredExtent>(),
                                               words.size() > 3 ? DType::kF32 : DType::kI64);
    for (const std::string& word : std::span(words).subspan(1)) {
      int64_t size = 0;
      declared.shape.value().push_back(
          absl::SimpleAtoi(word, &size) ? DeclaredExtent{size} : DeclaredExtent{.symbol = word});
    }
  }
  return ports;
}

Interface Of(std::string_view inputs, std::string_view outputs) {
  return {.inputs = Ports(inputs), .outputs = Ports(outputs)};
}

std::vector<std::string> Pairs(const Decoder& decoder) {
  std::vector<std::string> pairs;
  pairs.reserve(decoder.caches.size());
  for (const Cache& cache : decoder.caches)
    pairs.push_back(fmt::format("{}:{}:{}{}", cache.past.name, cache.present, cache.axis,
                                cache.is_cross ? " cross" : ""));
  return pairs;
}

TEST(DecoderTest, PairsCachesByNameAndOrdersThemByLayer) {
  const Decoder decoder =
      RecognizeDecoder(
          Of("input_ids:b,s attention_mask:b,t past_key_values.10.key:b,2,p,w "
             "past_key_values.2.value:b,2,p,w past_key_values.2.key:b,2,p,w",
             "present.2.key:b,2,t,w present.2.value:b,2,t,w present.10.key:b,2,t,w logits:b,s,9"))
          .value();
  EXPECT_THAT(Pairs(decoder), ElementsAre("past_key_values.2.key:present.2.key:2",
                                          "past_key_values.2.value:present.2.value:2",
                                          "past_key_values.10.key:present.10.key:2"));
  EXPECT_EQ(decoder.logits, "logits");
  EXPECT_FALSE(decoder.positions);
}

TEST(DecoderTest, PairsUnnamedOutputsInOrder) {
  const Decoder decoder =
      RecognizeDecoder(Of("input_ids:b,s position_ids:b,s past_0:b,2,8,p past_1:b,2,p,8",
                          "linear_7:b,s,9 cat_3:b,2,8,t cat_4:b,2,t,8"))
          .value();
  EXPECT_THAT(Pairs(decoder), ElementsAre("past_0:cat_3:3", "past_1:cat_4:2"));
  EXPECT_EQ(decoder.logits, "linear_7");
}

TEST(DecoderTest, TellsTheEncodersInputsApart) {
  const Decoder decoder =
      RecognizeDecoder(
          Of("encoder_attention_mask:b,e input_ids:b,s past.0.encoder.key:b,2,e,8 "
             "past.0.decoder.key:b,2,p,8 use_cache_branch:1 heat:1",
             "logits:b,s,9 present.0.decoder.key:b,2,p+1,8 present.0.encoder.key:b,2,e,8"))
          .value();
  EXPECT_THAT(Pairs(decoder), ElementsAre("past.0.decoder.key:present.0.decoder.key:2",
                                          "past.0.encoder.key:present.0.encoder.key:2 cross"));
  EXPECT_FALSE(decoder.mask);
  EXPECT_TRUE(decoder.branch && decoder.takes_one_token);
  EXPECT_EQ(decoder.constants.size(), 1);
  EXPECT_THAT(decoder.unknown, ElementsAre("heat"));
}

TEST(DecoderTest, OtherModelsAreNone) {
  EXPECT_FALSE(RecognizeDecoder(Of("input_ids:b,s attention_mask:b,s", "logits:b,s,9")));
  EXPECT_FALSE(
      RecognizeDecoder(Of("input_ids:b,s cache:b,2,64,8", "logits:b,s,9 new_cache:b,2,64,8")));
  EXPECT_FALSE(
      RecognizeDecoder(Of("input_ids:b,s past:b,p,8", "logits:b,s,9 present:b,t,8"), {"none"}));
}

TEST(DecoderTest, RolesCorrectTheGuess) {
  const Interface odd = Of("a:b,s m:b,t position_like:b,s k:b,p,8", "c:b,t,8 y:b,s,9");
  const Decoder decoder =
      RecognizeDecoder(odd, {"tokens=a", "mask=m", "positions=", "cache=k:c"}).value();
  EXPECT_EQ(format_as(decoder), "tokens a, mask m, logits y, cache k:c");
  EXPECT_THAT([&] { RecognizeDecoder(odd, {"token=a"}); }, FailsWith("the roles are: tokens"));
  EXPECT_THAT([&] { RecognizeDecoder(odd, {"tokens=z"}); }, FailsWith("there is no input \"z\""));
  EXPECT_THAT([&] { RecognizeDecoder(odd, {"tokens=a"}); }, FailsWith("cache=PAST:PRESENT"));
  EXPECT_THAT([&] { RecognizeDecoder(odd, {"tokens=k"}); }, FailsWith("must be [batch, length]"));
}

TEST(DecoderTest, AnyRolesGiveAnErrorOrADecoderThatCanBeCalled) {
  ForAll(3000, [] {
    const Interface ports = Of("input_ids:b,s m:b,t n:s scalar k:b,p,8 past:b,2,p,8",
                               "c:b,t,8 logits:b,s,9 present:b,2,t,8 z");
    const auto word = [] {
      return PickOf<std::string>(
          {"input_ids", "m", "n", "scalar", "k", "past", "c", "present", "z", "", ":", "="});
    };
    std::vector<std::string> roles(Pick(0, 3));
    for (std::string& role : roles) {
      role = PickOf<std::string>({"cache=", "tokens=", "mask=", "positions=", "places=", "branch=",
                                  "logits=", "constant=", ""}) +
             word();
      if (PickBool()) role += ":" + word();
    }
    std::optional<Decoder> decoder;
    try {
      decoder = RecognizeDecoder(ports, roles);
    } catch (const Error& error) {
      Expect(error.kind() == ErrorKind::kBadInput, error.what());
      return;
    }
    const Tensor ones = Tensor::Of<int64_t>({1, 2}, {1, 1});
    Expect(InputsOf(decoder.value(), {ones, ones}, {})
               .contains(decoder.value().first_cache().past.name),
           "it has no past");
  });
}

TEST(CallsTest, PositionsCountTheRealTokensBefore) {
  const Decoder decoder =
      RecognizeDecoder(Of("input_ids:b,s attention_mask:b,t position_ids:b,s past:b,2,p,8",
                          "logits:b,s,9 present:b,2,t,8"))
          .value();
  const NamedTensors inputs = InputsOf(
      decoder, {CountingFrom(5, 2, 2), Tensor::Of<int64_t>({2, 4}, {1, 1, 1, 1, 0, 0, 1, 1})}, {});
  EXPECT_THAT(inputs.at("position_ids").ToInts(), ElementsAre(2, 3, 0, 1));
  EXPECT_THAT(inputs.at("past").shape(), ElementsAre(2, 2, 0, 8));
}

}  // namespace
}  // namespace netparity::test
