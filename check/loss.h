// What a copy in low precision loses against its float model, and where.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace netparity {

// An output against the right one, summed over samples.
struct Accuracy {
  double products = 0;
  double own_squares = 0;
  double exact_squares = 0;
  double error_squares = 0;
  // Values that became NaN or infinite. The sums leave them out.
  int64_t spoilt = 0;
  // Along the last axis.
  int64_t rows = 0;
  int64_t rows_with_same_top = 0;
  // Kullback-Leibler divergences in nats, with each row taken for logits.
  double divergences = 0;

  double cosine() const {
    const double norms = std::sqrt(own_squares * exact_squares);
    return norms > 0 ? products / norms : static_cast<double>(own_squares == exact_squares);
  }
  double relative_error() const {
    return error_squares == 0 ? 0 : std::sqrt(error_squares / exact_squares);
  }
  double top_share() const {
    return rows == 0 ? 1 : static_cast<double>(rows_with_same_top) / static_cast<double>(rows);
  }
  double divergence() const { return rows == 0 ? 0 : divergences / static_cast<double>(rows); }
};

struct OutputLoss {
  std::string name;
  Accuracy accuracy;
};

// A node of the model, with the rounding of its weights and of its inputs.
struct LayerLoss {
  std::string node;
  // In decibels.
  double signal_to_noise = std::numeric_limits<double>::infinity();
  // The share of its input that lies beyond the codes' range.
  double saturated = 0;
  // The outputs' relative error if only that were rounded which keeping it in float would spare.
  std::optional<double> error_alone;
};

struct KeptLayer {
  std::string node;
  // The outputs' relative error with this one and those before it in float.
  double error_left;
};

struct Loss {
  // "i8", "u4", "f16"
  std::vector<std::string> types;
  int samples = 0;
  bool has_given_inputs = false;
  std::vector<OutputLoss> outputs;
  // In the order of the net.
  std::vector<LayerLoss> layers;
  // The costliest first, and the error with none of them in float, on the same samples.
  std::vector<KeptLayer> to_keep;
  double ranked_error = 0;
};

// What the user will bear.
struct LossBudget {
  std::optional<double> least_cosine;
  std::optional<double> least_top_share;
  std::optional<double> most_error;
  std::optional<double> most_divergence;

  bool operator==(const LossBudget&) const = default;
};

}  // namespace netparity
