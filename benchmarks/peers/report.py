"""A race as figures, and those as a table and a chart."""

import io
from dataclasses import asdict
from statistics import geometric_mean, median, quantiles
from typing import Any

from matplotlib.figure import Figure

from benchmarks.peers.race import OURS, Race

Summary = dict[str, Any]

_RIVALS = ["onnxruntime", "onnxruntime_exact", "openvino"]


def summarize(race: Race) -> Summary:
    """Each ratio is the median of those within a round, between its quartiles."""
    own = race.entries[OURS].milliseconds
    engines = {name: asdict(entry) for name, entry in race.entries.items()}
    for engine in engines.values():
        times = engine["milliseconds"]
        if not times or not own:
            continue
        ratios = [theirs / ours for theirs, ours in zip(times, own, strict=True)]
        rates = [race.check["flops"] / ms / 1e6 for ms in times]
        engine["median_ms"] = median(times)
        engine["speedup_low"], engine["speedup"], engine["speedup_high"] = quantiles(ratios)
        engine["share_of_peak"] = median(
            rate / peak for rate, peak in zip(rates, race.peak_gflops, strict=True)
        )
    rivals = [
        name
        for name in _RIVALS
        if "speedup" in engines.get(name, {}) and not engines[name]["wrong"]
    ]
    return {
        **{key: race.check[key] for key in ["verdict", "flops", "isa", "processor", "versions"]},
        "model": race.model,
        "peak_gflops": median(race.peak_gflops),
        "faster_rival": min(rivals, key=lambda name: engines[name]["speedup"], default=None),
        "engines": engines,
    }


def table(summary: Summary) -> str:
    lines = [
        f"{summary['model']}: {summary['verdict']}; {summary['flops'] / 1e9:.3g} GFLOP; "
        f"the peak is {summary['peak_gflops']:.0f} GFLOP/s",
        f"  {'engine':<19}{'ms':>9}  {'we are, times as fast':<22}"
        f"{'of peak':>8}{'load, s':>9}{'MB':>7}{'error':>9}",
    ]
    for name, engine in summary["engines"].items():
        if "speedup" not in engine:
            lines.append(f"  {name:<19}not timed: {engine['failure'] or 'netparity failed'}")
            continue
        ratio = "{speedup:.2f} ({speedup_low:.2f}-{speedup_high:.2f})".format(**engine)
        lines.append(
            f"  {name:<19}{engine['median_ms']:>9.2f}  {'' if name == OURS else ratio:<22}"
            f"{engine['share_of_peak']:>8.0%}{engine['load_seconds']:>9.2f}"
            f"{engine['peak_megabytes']:>7.0f}{engine['relative_error']:>9.0e}"
        )
        if engine["wrong"]:
            lines.append(f"    WRONG {engine['wrong']}")
    return "\n".join(lines)


def overall(summaries: list[Summary]) -> str:
    ratios = {
        s["model"]: s["engines"][s["faster_rival"]]["speedup"]
        for s in summaries
        if s["faster_rival"]
    }
    if not ratios:
        return "no model was timed against ONNX Runtime or OpenVINO"
    least = min(ratios, key=ratios.__getitem__)
    mean = geometric_mean(ratios.values())
    return (
        f"against the faster peer, the geometric mean of {len(ratios)} is {mean:.2f}, "
        f"and the least is {ratios[least]:.2f} ({least})"
    )


def chart(summaries: list[Summary]) -> str:
    """In SVG."""
    peers = list(dict.fromkeys(n for s in summaries for n in s["engines"] if n != OURS))
    figure = Figure(figsize=(8, 1.5 + 0.18 * len(summaries) * (len(peers) + 1)), layout="tight")
    axes = figure.subplots()
    height = 1 / (len(peers) + 1)
    for index, peer in enumerate(peers):
        rows = {row: s["engines"].get(peer, {}) for row, s in enumerate(summaries)}
        timed = {
            row: engine
            for row, engine in rows.items()
            if "speedup" in engine and not engine["wrong"]
        }
        axes.barh(
            [row + (index - (len(peers) - 1) / 2) * height for row in timed],
            [engine["speedup"] for engine in timed.values()],
            height,
            xerr=[
                [engine["speedup"] - engine["speedup_low"] for engine in timed.values()],
                [engine["speedup_high"] - engine["speedup"] for engine in timed.values()],
            ],
            label=peer,
        )
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_yticks(range(len(summaries)), [summary["model"] for summary in summaries])
    axes.invert_yaxis()
    axes.set_xlabel("netparity is so many times as fast (median and quartiles)")
    axes.set_title(f"{summaries[0]['processor']}, {summaries[0]['isa']}")
    axes.legend()
    text = io.StringIO()
    figure.savefig(text, format="svg")
    return text.getvalue()
