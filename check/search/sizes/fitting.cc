#include "check/search/sizes/fitting.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "check/memory_need.h"
#include "graph/error.h"

namespace netparity::search {
namespace {

constexpr size_t kMostRelated = 8;
constexpr auto kUsualSides = std::to_array<int64_t>({224, 256, 384, 512, 640});

struct Attempt {
  bool is_accepted = false;
  // The nodes that were imported.
  size_t progress = 0;
  // The numbers in the error, one of which is often the size that was expected.
  Ints hints;
  // The windows that have too few places for each of their weights to meet data.
  int cramped = 0;
};

int CrampedWindows(const Graph& graph) {
  int count = 0;
  for (const Node& node : graph.nodes()) {
    if (!node.is_computed() || !IsOneOf<Conv, Pool>(node.op())) continue;
    const Ints kernel =
        node.Is<Conv>() ? SpatialExtents(node.input(1).shape()) : node.As<Pool>().kernel;
    const Ints extents = SpatialExtents(node.output().shape());
    for (size_t axis = 0; axis < kernel.size(); ++axis)
      count += extents[axis] < std::min<int64_t>(kernel[axis], 3) ? 1 : 0;
  }
  return count;
}

Ints NumbersIn(std::string_view message) {
  Ints numbers;
  const std::string_view cause = message.substr(std::min(message.rfind("): "), message.size()));
  for (const std::string_view word : absl::StrSplit(cause, absl::ByAnyChar("[], "))) {
    int32_t number = 0;
    if (absl::SimpleAtoi(word, &number) && number > 0) numbers.push_back(number);
  }
  return numbers;
}

std::vector<Relation> RelationsFor(const Dimension& dimension, const std::vector<Dimension>& all) {
  std::vector<Relation> relations;
  std::vector<std::string> others;
  for (const Dimension& other : all) {
    if (other.name != dimension.name) others.push_back(other.name);
  }
  relations.reserve(others.size());
  for (const std::string& other : others) relations.push_back({dimension.name, {other}});
  // Among many, such as the columns of a table, nothing but equality is likely.
  if (all.size() > kMostRelated) return relations;
  for (const bool multiplies : {false, true}) {
    for (size_t a = 0; a < others.size(); ++a) {
      for (size_t b = a; b < others.size(); ++b)
        relations.push_back({dimension.name, {others[a], others[b]}, multiplies});
    }
  }
  for (const std::string& other : others) {
    for (const int64_t offset : {1, -1})
      relations.push_back({dimension.name, {other}, false, offset});
  }
  return relations;
}

class Fitter {
 public:
  Fitter(const Blueprint& model, const Dimensions& dimensions)
      : model_(&model), dimensions_(&dimensions) {}

  std::optional<Fit> Run(const std::vector<Relation>& known) {
    // No two of these have a sum or a difference that is among them.
    constexpr auto kLengths = std::to_array<int64_t>({5, 7, 11, 13, 17, 19});
    Fit fit = {.relations = known};
    size_t count = 0;
    for (const Dimension& dimension : dimensions_->open()) {
      if (!fit.IsFree(dimension.name)) continue;
      const int64_t size = dimension.is_batch ? 2 : kLengths.at(count++ % kLengths.size());
      fit.sizes[dimension.name] = std::clamp(size, dimension.least, dimension.most);
    }
    fit.sizes = fit.Related(fit.sizes);
    for (size_t round = 0; round < 4 + fit.sizes.size() && !Try(fit.sizes).is_accepted; ++round) {
      if (!Improve(fit)) break;
    }
    if (!Try(fit.sizes).is_accepted) fit = {fit.Related(dimensions_->AllAt(1)), known};
    if (!Try(fit.sizes).is_accepted) return std::nullopt;
    FindRelations(fit);
    Grow(fit);
    return fit;
  }

 private:
  const Attempt& Try(const Sizes& sizes) {
    constexpr size_t kMostNodes = 1'000'000;
    constexpr size_t kMostAttempts = 2000;
    const auto [entry, is_new] = attempts_.try_emplace(sizes);
    Attempt& attempt = entry->second;
    const bool has_empty = std::ranges::any_of(dimensions_->open(), [&](const Dimension& open) {
      return sizes.at(open.name) < 1 && open.most > 0;
    });
    if (!is_new || has_empty || !dimensions_->Allow(sizes) ||
        ((nodes_ > kMostNodes || attempts_.size() > kMostAttempts) &&
         sizes != dimensions_->AllAt(1)))
      return attempt;
    Trace trace;
    ImportOptions options = dimensions_->At(sizes);
    options.trace = &trace;
    options.store = &store_;
    try {
      kept_ = (*model_)(options).graph;
      RequireRoomFor(Task::kCheckOnReference, kept_);
      RequireValidIndices(kept_);
      attempt = {.is_accepted = true, .progress = SIZE_MAX, .cramped = CrampedWindows(kept_)};
    } catch (const Error& error) {
      attempt = {.progress = trace.size(), .hints = NumbersIn(error.what())};
    }
    nodes_ += trace.size();
    return attempt;
  }

  Fit Scaled(Fit fit, int64_t factor) const {
    for (const Dimension& dimension : dimensions_->open()) {
      if (!dimension.is_batch) fit.sizes[dimension.name] *= factor;
    }
    fit.unit *= factor;
    fit.sizes = fit.Related(fit.sizes);
    return fit;
  }

  // The changes that might help, the least drastic first.
  std::vector<Fit> Moves(const Fit& fit) {
    // A larger one could take long to import, and no model needs it as its least.
    constexpr int64_t kLargestVolume = 1 << 22;
    std::vector<Fit> moves;
    const auto set = [&](const std::string& name, int64_t size) {
      moves.emplace_back(fit).sizes[name] = size;
    };
    const auto set_all = [&](int64_t batch, int64_t other) {
      Fit& move = moves.emplace_back(fit);
      for (const Dimension& dimension : dimensions_->open())
        move.sizes[dimension.name] = dimension.is_batch ? batch : other;
    };
    for (const int64_t factor : {2, 3, 4}) moves.push_back(Scaled(fit, factor));
    if (fit.sizes.size() > 2 * kMostRelated) {
      set_all(2, 5);
      set_all(2, 2);
      return moves;
    }
    for (const Dimension& dimension : dimensions_->open()) {
      for (const Relation& relation : RelationsFor(dimension, dimensions_->open())) {
        // A size of 1 fits almost anything, by broadcasting.
        if (relation.From(fit.sizes) > 1) set(dimension.name, relation.From(fit.sizes));
      }
    }
    set_all(2, 5);
    set_all(2, 2);
    for (const int64_t factor : {7, 8, 14, 16, 32, 64, 128, 224, 512, 2048, 8192})
      moves.push_back(Scaled(fit, factor));
    for (const Dimension& dimension : dimensions_->open()) {
      for (const int64_t factor : {2, 4, 16})
        set(dimension.name, factor * fit.sizes.at(dimension.name));
      for (const int64_t size : Try(fit.sizes).hints) set(dimension.name, size);
      set(dimension.name, 1);
    }
    // A model may have one size only, although it declares any.
    for (const int64_t size : kUsualSides) set_all(2, size);
    std::erase_if(moves, [](const Fit& move) {
      double volume = 1;
      for (const auto& [name, size] : move.sizes) volume *= static_cast<double>(size);
      return volume > kLargestVolume && move.sizes.size() < 4;
    });
    return moves;
  }

  bool Improve(Fit& fit) {
    const size_t before = Try(fit.sizes).progress;
    Fit best = fit;
    for (Fit& move : Moves(fit)) {
      move.sizes = move.Related(move.sizes);
      if (Try(move.sizes).progress > Try(best.sizes).progress) best = move;
      if (Try(best.sizes).is_accepted) break;
    }
    fit = best;
    return Try(fit.sizes).progress > before;
  }

  bool Accepts(const Fit& fit, const std::string& name, int64_t size) {
    Sizes sizes = fit.sizes;
    sizes[name] = size;
    return Try(fit.Related(sizes)).is_accepted;
  }

  bool Follows(const Fit& fit, const Relation& relation) {
    const std::string& name = relation.dimension;
    const std::string& source = relation.sources[0];
    const int64_t size = fit.sizes.at(name);
    const auto is_free = [&](const std::string& other) { return fit.IsFree(other); };
    if (relation.From(fit.sizes) != size || !std::ranges::all_of(relation.sources, is_free))
      return false;
    // A mask may be longer than the cache and the new tokens together, but is not meant to be.
    const bool is_tight_sum = !relation.multiplies && source != relation.sources.back() &&
                              !Accepts(fit, name, size - 1) &&
                              !Accepts(fit, source, fit.sizes.at(source) + 1);
    return is_tight_sum ||
           std::ranges::none_of(Ints{size + 1, 2 * size, 3 * size, 4 * size},
                                [&](int64_t other) { return Accepts(fit, name, other); });
  }

  // A dimension that cannot change alone may follow from others.
  void FindRelations(Fit& fit) {
    // Sizes may be equal by chance, so a relation that still holds at other sizes goes first. Among
    // three that must be equal, no two can change together.
    for (const bool must_hold_elsewhere : {true, false}) {
      for (const Dimension& dimension : std::views::reverse(dimensions_->open())) {
        for (const Relation& relation : RelationsFor(dimension, dimensions_->open())) {
          if (fit.IsFree(dimension.name) && Follows(fit, relation))
            Adopt(fit, relation, must_hold_elsewhere);
        }
      }
    }
  }

  void Adopt(Fit& fit, const Relation& relation, bool must_hold_elsewhere) {
    Fit related = fit;
    related.relations.insert(related.relations.begin(), relation);
    const std::string& source = relation.sources[0];
    if (must_hold_elsewhere && (fit.sizes.size() > 2 * kMostRelated ||
                                !Accepts(related, source, 2 * fit.sizes.at(source))))
      return;
    fit = related;
  }

  void Grow(Fit& fit) {
    const Fit start = fit;
    bool takes_larger = false;
    const auto take_if_roomier = [&](const Fit& larger) {
      const Attempt& attempt = Try(larger.sizes);
      takes_larger |= attempt.is_accepted;
      if (attempt.is_accepted && attempt.cramped < Try(fit.sizes).cramped) fit = larger;
    };
    for (int64_t factor = 2; factor <= 32 && Try(fit.sizes).cramped > 0; factor *= 2)
      take_if_roomier(Scaled(start, factor));
    fit.unit = start.unit;
    // A model that is made for one size may take a single patch too, but only by broadcasting.
    for (size_t i = 0; i < kUsualSides.size() && !takes_larger && Try(fit.sizes).cramped > 0; ++i) {
      Fit rigid = {start.sizes};
      for (const Dimension& dimension : dimensions_->open()) {
        if (!dimension.is_batch)
          rigid.relations.push_back({.dimension = dimension.name, .offset = kUsualSides.at(i)});
      }
      rigid.sizes = rigid.Related(rigid.sizes);
      take_if_roomier(rigid);
    }
  }

  const Blueprint* model_;
  const Dimensions* dimensions_;
  std::map<Sizes, Attempt> attempts_;
  size_t nodes_ = 0;
  // The last graph keeps its folded weights in the store for the next.
  WeightStore store_;
  Graph kept_;
};

}  // namespace

int64_t Relation::From(const Sizes& sizes) const {
  int64_t result = multiplies ? 1 : 0;
  for (const std::string& source : sources)
    result = multiplies ? result * sizes.at(source) : result + sizes.at(source);
  return result + offset;
}

std::string format_as(const Relation& relation) {
  if (relation.sources.empty()) return fmt::format("{} = {}", relation.dimension, relation.offset);
  return fmt::format("{} = {}{}", relation.dimension,
                     fmt::join(relation.sources, relation.multiplies ? " * " : " + "),
                     relation.offset == 0 ? ""
                                          : fmt::format(" {} {}", relation.offset < 0 ? '-' : '+',
                                                        std::abs(relation.offset)));
}

Sizes Fit::Related(Sizes wanted) const {
  for (const Relation& relation : relations) wanted[relation.dimension] = relation.From(wanted);
  return wanted;
}

bool Fit::IsFree(const std::string& dimension) const {
  return std::ranges::count(relations, dimension, &Relation::dimension) == 0;
}

void RequireValidIndices(const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    if (!node.is_computed() || !IsOneOf<Gather, GatherElements, GatherNd>(node.op()) ||
        !node.input(1).producer().Is<Constant>())
      continue;
    const Ints indices =
        node.input(1).producer().As<Constant>().value.ConvertedTo(DType::kI64).ToInts();
    const Ints extents = IndexedExtents(node);
    WithContext(Describe(node), [&] {
      for (size_t i = 0; i < indices.size(); ++i)
        ResolveIndex(indices[i], extents[i % extents.size()]);
    });
  }
}

std::optional<Fit> FitSizes(const Blueprint& model, const Dimensions& dimensions,
                            const std::vector<Relation>& known) {
  if (std::optional<Fit> fit = Fitter(model, dimensions).Run(known); fit || known.empty())
    return fit;
  return Fitter(model, dimensions).Run({});
}

}  // namespace netparity::search
