#include "tools/cli/reports/loss_report.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "tools/cli/reports/escaping.h"

namespace netparity::cli {

std::string LossSummary(const Loss& loss) {
  std::string kinds = fmt::format("only {} rounding differs", fmt::join(loss.types, " and "));
  if (loss.outputs.empty()) return kinds;
  const OutputLoss& worst = *std::ranges::max_element(
      loss.outputs, {}, [](const OutputLoss& output) { return output.accuracy.relative_error(); });
  return fmt::format("{}; {} has a relative error of {:.2g} and a cosine of {:.6f}", kinds,
                     worst.name, worst.accuracy.relative_error(), worst.accuracy.cosine());
}

Fields LossFields(const Loss& loss) {
  Fields fields = {
      {"samples", loss.has_given_inputs
                      ? fmt::format("{} given", loss.samples)
                      : fmt::format("{} generated; real ones, from --inputs, tell more of the loss",
                                    loss.samples)}};
  for (const auto& [name, accuracy] : loss.outputs) {
    const std::string rows =
        fmt::format(", the same top-1 in {} of {}, KL {:.2g}", accuracy.rows_with_same_top,
                    Counted(accuracy.rows, "row"), accuracy.divergence());
    fields.emplace_back("loss", fmt::format("{}: relative error {:.3g}, cosine {:.6f}{}", name,
                                            accuracy.relative_error(), accuracy.cosine(),
                                            accuracy.rows > 0 ? rows : ""));
  }
  if (loss.to_keep.empty()) return fields;
  fields.emplace_back(
      "keep float",
      fmt::format(
          "the error of {:.3g} falls thus, as one layer after another goes into nodes_to_exclude:",
          loss.ranked_error));
  for (const auto& [node, error] : loss.to_keep)
    fields.emplace_back("", fmt::format("{:<9.3g} {}", error, node));
  return fields;
}

std::vector<Row> LayerRows(const Loss& loss, size_t most) {
  std::vector<const LayerLoss*> layers;
  layers.reserve(loss.layers.size());
  for (const LayerLoss& layer : loss.layers) layers.push_back(&layer);
  std::ranges::stable_sort(layers, {}, &LayerLoss::signal_to_noise);
  layers.resize(std::min(layers.size(), most));
  std::ranges::sort(layers);
  std::vector<Row> rows = {{layers.size() < loss.layers.size()
                                ? fmt::format("the noisiest of {} layers", loss.layers.size())
                                : "layer",
                            "signal to noise", "saturated", "error alone"}};
  for (const LayerLoss* layer : layers) {
    rows.push_back({layer->node, fmt::format("{:.1f} dB", layer->signal_to_noise),
                    fmt::format("{:.2f}%", 100 * layer->saturated),
                    layer->error_alone ? fmt::format("{:.3g}", *layer->error_alone) : ""});
  }
  return rows;
}

std::string LossChart(const Loss& loss) {
  constexpr double kWidth = 900;
  constexpr double kHeight = 200;
  constexpr double kMargin = 56;
  constexpr int kMostDecibels = 80;
  std::string svg = fmt::format(
      R"svg(<svg viewBox="-{0} -12 {1} {2}" role="img" aria-label="Signal to noise and saturated share of each layer">)svg",
      kMargin, kWidth + (2 * kMargin), kHeight + 48);
  for (int decibels = 0; decibels <= kMostDecibels; decibels += kMostDecibels / 4) {
    svg += fmt::format(
        R"(<line class="grid" x2="{0}" y1="{1}" y2="{1}"/><text x="-6" y="{1}" dy="4" text-anchor="end">{2} dB</text><text x="{0}" dx="6" y="{1}" dy="4">{3}%</text>)",
        kWidth, kHeight * (kMostDecibels - decibels) / kMostDecibels, decibels, decibels / 4);
  }
  const double step = kWidth / static_cast<double>(std::max<size_t>(loss.layers.size(), 1));
  for (int place = 0; const LayerLoss& layer : loss.layers) {
    const double height = kHeight * std::clamp(layer.signal_to_noise / kMostDecibels, 0.0, 1.0);
    const double left = step * place++;
    svg += fmt::format(
        R"(<g><title>{}</title><rect class="value" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"/><circle class="kernel" cx="{:.1f}" cy="{:.1f}" r="3"/></g>)",
        Xml(fmt::format("{}: {:.1f} dB, {:.2f}% saturated", layer.node, layer.signal_to_noise,
                        100 * layer.saturated)),
        left + (0.1 * step), kHeight - height, 0.8 * step, height, left + (step / 2),
        kHeight * (1 - std::min(layer.saturated * 400 / kMostDecibels, 1.0)));
  }
  return svg +
         fmt::format(
             R"(<text y="{}">The layers in the order of the net. Bars are the signal to noise, and dots the saturated share.</text></svg>)",
             kHeight + 24) +
         "\n";
}

}  // namespace netparity::cli
