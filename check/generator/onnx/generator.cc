#include "check/generator/onnx/generator.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "check/data/inputs.h"
#include "check/generator/onnx/catalogue.h"
#include "check/generator/onnx/notation.h"
#include "check/search/sizes/fitting.h"
#include "formats/onnx/import.h"
#include "graph/error.h"

namespace netparity {
namespace onnx_generator {
namespace {

namespace fs = std::filesystem;

// A model must take both sizes of each, so that it is truly open in them.
struct Symbol {
  std::string_view name;
  std::array<int64_t, 2> sizes;
};
constexpr auto kSymbols =
    std::to_array<Symbol>({{"batch", {2, 3}}, {"length", {4, 6}}, {"width", {6, 8}}});

Ints Counting(int64_t count) {
  Ints numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::string Listed(const Ints& numbers) { return fmt::format("{}", fmt::join(numbers, ",")); }

// What a pattern may ask about its operand.
Definitions DefinitionsFor(const Port& x) {
  const Shape& shape = x.type.shape;
  const int64_t rank = std::ssize(shape);
  Definitions definitions = TheCatalogue().definitions;
  for (int64_t axis = 0; axis < rank; ++axis)
    definitions[std::to_string(axis)] = std::to_string(shape[axis]);
  if (rank > 1) definitions["m"] = std::to_string(shape[rank - 2]);
  Names orders;
  Ints order = Counting(rank);
  do orders.push_back(Listed(order));
  while (std::ranges::next_permutation(order).found);
  // Swapping the last two axes is what matrix products are matched with.
  if (rank > 2) orders.insert(orders.end(), orders.size() / 3, Names(orders).at(1));
  definitions.insert({{"n", std::to_string(shape.back())},
                      {"r", std::to_string(rank)},
                      {"T", std::to_string(TypeNumber(x.type.dtype))},
                      {"typename", TypeName(x.type.dtype)},
                      {"shape", Listed(shape)},
                      {"ones", Listed(Ints(rank, 1))},
                      {"order", Listed(Counting(rank))},
                      {"rows", Listed(Counting(shape[0]))},
                      {"columns", Listed(Counting(shape.back()))},
                      {"repeats", fmt::format("{}", fmt::join(Names(rank, "{1|1|2}"), ","))},
                      {"axis", fmt::format("{{{}..{}}}", -rank, rank - 1)},
                      {"perm", fmt::format("{{{}|{}}}", fmt::join(orders, "|"), orders.back())}});
  return definitions;
}

bool Suits(const Port& x, const Pattern& pattern, int64_t opset) {
  constexpr int64_t kMostElements = 2048;
  const auto& [dtype, shape] = x.type;
  // Many operators took no integers before opset 14.
  const bool is_integer = (dtype == DType::kI32 || dtype == DType::kI64) && opset >= 14;
  const std::map<char, bool> suits = {{'f', IsFloat(dtype)},
                                      {'s', dtype == DType::kF32},
                                      {'i', is_integer},
                                      {'a', is_integer || IsFloat(dtype)}};
  return suits.at(pattern.kind) && !shape.empty() && shape.size() <= 4 &&
         (pattern.rank == 0 || pattern.rank == shape.size()) && ElementCount(shape) > 0 &&
         ElementCount(shape) <= kMostElements;
}

class Generator {
 public:
  Generator(uint64_t seed, uint64_t index, fs::path path)
      : dice_(seed, index), path_(std::move(path)), has_symbols_(dice_.OneIn(3)) {
    using enum Draft::Constants;
    draft_.opset = dice_.PickOf({9,  10, 11, 11, 12, 13, 13, 14, 15, 16, 17, 17, 17, 18,
                                 18, 18, 19, 20, 21, 21, 22, 22, 23, 23, 24, 24, 26});
    draft_.style = dice_.OneIn(4) ? kNodes : kInitializers;
    if (dice_.OneIn(30)) draft_.style = kOneOverridable;
  }

  Names Run(int least_patterns) {
    const std::vector<Pattern>& patterns = TheCatalogue().patterns;
    Names used;
    for (const size_t count = least_patterns + dice_.Below(least_patterns + 1);
         used.size() < count;) {
      const Pattern& pattern = patterns[dice_.Below(std::ssize(patterns))];
      constexpr int kMostTries = 12;
      for (int tries = 0; tries < kMostTries; ++tries) {
        if (!TryToAdd(pattern)) continue;
        used.push_back(pattern.text);
        break;
      }
    }
    draft_.Save(path_);
    return used;
  }

 private:
  // Most variants suit only some shapes and opsets, and our importer is the judge of that.
  bool TryToAdd(const Pattern& pattern) {
    Draft draft = draft_;
    try {
      Port x = OperandFor(pattern, draft);
      const bool is_function = draft.opset >= 15 && dice_.OneIn(25);
      const auto add = [&](Dice& dice) {
        const Names results = EmitPattern(PickVariant(pattern.text, DefinitionsFor(x), dice), x,
                                          draft, dice, is_function);
        for (const std::string& name : results) {
          std::erase(draft.output_names, name);
          draft.output_names.push_back(name);
        }
      };
      // A twin that differs in one choice, or in none, for optimisers that merge repeated work.
      Dice twin = dice_;
      Dice again = dice_;
      add(dice_);
      twin.SlipAfter(dice_.Below(6));
      const int64_t twist = dice_.Below(8);
      if (twist == 0) add(twin);
      LearnTypes(draft);
      // The same again behind it, for rules by which a step undoes or absorbs its like.
      if (const Port y = draft.known.at(draft.output_names.back());
          twist == 1 && y.type == x.type) {
        x.name = y.name;
        draft.output_names.pop_back();
        add(again);
        LearnTypes(draft);
      }
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kInternal) RethrowWithContext("the pattern " + pattern.text);
      return false;
    }
    draft_ = std::move(draft);
    return true;
  }

  // The latest result, a new input, or a constant that can be folded.
  Port OperandFor(const Pattern& pattern, Draft& draft) {
    if (!draft.output_names.empty() && dice_.OneIn(2)) {
      Port last = draft.known.at(draft.output_names.back());
      if (Suits(last, pattern, draft.opset)) {
        draft.output_names.pop_back();
        return last;
      }
    }
    Port port = NewPort(pattern);
    Require(Suits(port, pattern, draft.opset), "the operand does not suit");
    if (!draft.inputs.empty() && dice_.OneIn(12)) {
      port.name = draft.NewName("w");
      const double most = IsFloat(port.type.dtype) ? 2 : 9;
      draft.constants[port.name] =
          RandomTensor({WideType(port.type.dtype), port.type.shape}, {-most, most}, dice_.Word())
              .ConvertedTo(port.type.dtype);
      return port;
    }
    for (size_t axis = 0; has_symbols_ && axis < port.extents.size(); ++axis) {
      if (!dice_.OneIn(axis == 0 ? 1 : 4)) continue;
      const Symbol& symbol = kSymbols.at(axis == 0 ? 0 : 1 + dice_.Below(2));
      port.extents[axis] = symbol.name;
      port.type.shape[axis] = symbol.sizes[0];
    }
    port.name = draft.NewName("x");
    return draft.inputs.emplace_back(port);
  }

  Port NewPort(const Pattern& pattern) {
    Port port = {.type = {DType::kF32, {}}};
    // Some operators took no float16 before opset 14.
    if (dice_.OneIn(16))
      port.type.dtype = draft_.opset >= 14 && dice_.OneIn(2) ? DType::kF16 : DType::kF64;
    if (pattern.kind == 'i' || (pattern.kind == 'a' && dice_.OneIn(8)))
      port.type.dtype = dice_.PickOf({DType::kI32, DType::kI64});
    // A rule that takes one axis for another shows only where both are equally long.
    const auto extent = dice_.PickOf<int64_t>({4, 4, 4, 3, 2, 6});
    Shape& shape = port.type.shape;
    shape.assign(pattern.rank > 0 ? pattern.rank : dice_.PickOf({1, 2, 2, 2, 3, 3, 3, 4, 4}),
                 extent);
    if (shape.size() > 2 || dice_.OneIn(3)) shape[0] = dice_.PickOf<int64_t>({1, 2, 2, extent});
    if (dice_.OneIn(3)) shape[dice_.Below(std::ssize(shape))] = dice_.PickOf({1, 2, 5, 8});
    for (const int64_t each : shape) port.extents.push_back(std::to_string(each));
    return port;
  }

  Model ImportAt(const Draft& draft, size_t size) const {
    ImportOptions options = {.fixed_seed = 1};
    for (const Port& input : draft.inputs) {
      TensorType type = {WideType(input.type.dtype), input.type.shape};
      for (size_t axis = 0; axis < type.shape.size(); ++axis) {
        const auto* symbol = std::ranges::find(kSymbols, input.extents[axis], &Symbol::name);
        if (symbol != kSymbols.end()) type.shape[axis] = symbol->sizes.at(size);
      }
      options.input_values[input.name] = RandomTensor(type, {0, 1}, size);
    }
    Model model = onnx::ImportModel(path_, options);
    search::RequireValidIndices(model.graph);
    return model;
  }

  // A declaration that fails at some size or on some data would excuse the optimiser that trusts
  // it, so the outputs of a model that is open in any way declare only their ranks.
  void LearnTypes(Draft& draft) const {
    draft.known.clear();
    draft.Save(path_);
    const Model first = ImportAt(draft, 0);
    const Model second = has_symbols_ ? ImportAt(draft, 1) : Model();
    for (const auto& [name, value] : first.graph.outputs()) {
      Port port = {name, {OuterType(first.graph, name, value.dtype()), value.shape()}};
      for (const int64_t extent : value.shape())
        port.extents.push_back(
            has_symbols_ || !first.fixed_inputs.empty() ? "?" : std::to_string(extent));
      Require(!has_symbols_ ||
                  second.graph.FindOutput(name).value().shape().size() == port.extents.size(),
              "the rank depends on a size");
      draft.known.emplace(name, port);
    }
  }

  Dice dice_;
  fs::path path_;
  bool has_symbols_;
  Draft draft_{};
};

}  // namespace
}  // namespace onnx_generator

std::vector<std::string> GenerateOnnxModel(uint64_t seed, uint64_t index, int least_patterns,
                                           const std::filesystem::path& path) {
  return onnx_generator::Generator(seed, index, path).Run(least_patterns);
}

}  // namespace netparity
