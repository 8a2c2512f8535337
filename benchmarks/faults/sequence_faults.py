"""Faulty rewrites of transformers, recurrent nets, losses, sampling heads and time series."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from benchmarks.faults.pair import Pair, model, normal

# Any graph may read these: floats by name, integer scalars as iN and one-element lists as atN.
_CONSTANTS: dict[str, Any] = {
    "zero": 0.0,
    "half": 0.5,
    "one": 1.0,
    "two": 2.0,
    "hidden": -1e9,
    "last": [-1],
    "end": [2**63 - 1],
    **{f"i{n}": n for n in range(5)},
    **{f"at{n}": [n] for n in range(4)},
}


def _graph(text: str, weights: Mapping[str, Any]) -> Any:
    """Parses a graph and stores only the weights and constants that it names."""
    words = set(re.findall(r"\w+", text))
    stored = {name: value for name, value in {**_CONSTANTS, **weights}.items() if name in words}
    return model(text, 20, **stored)


def _rename(graph: Any) -> None:
    """Numbers the nodes, inner values and weights, as a converter does."""
    public = {value.name for value in [*graph.input, *graph.output]}
    inner = [weight.name for weight in graph.initializer]
    inner += [name for node in graph.node for name in node.output]
    names = {name: f"val_{n}" for n, name in enumerate(inner) if name not in public}
    for weight in graph.initializer:
        weight.name = names.get(weight.name, weight.name)
    for n, node in enumerate(graph.node):
        node.name = f"{node.op_type}_{n}"
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]


def _edited(
    why: str,
    text: str,
    edits: Mapping[str, str],
    inputs: Mapping[str, Any],
    nodes: Sequence[str] | None = None,
    *,
    keep_names: bool = False,
    **weights: Any,
) -> Pair:
    """Pairs a graph with a copy in which each key of `edits` is replaced. Spacing is ignored."""
    text = rewritten = " ".join(text.split())
    for old, new in edits.items():
        before, after = rewritten.split(" ".join(old.split()))
        rewritten = before + new + after
    candidate = _graph(rewritten, weights)
    if not keep_names:
        _rename(candidate.graph)
    return Pair(_graph(text, weights), candidate, why, inputs, nodes)


def _floats(values: Any) -> Any:
    return np.array(values, np.float32)


def _ints(values: Any) -> Any:
    return np.array(values, np.int64)


def _recurrent(seed: int, gates: int, size: int, directions: int = 1) -> dict[str, Any]:
    """Weights of a recurrent layer that has `size` inputs and as many units."""
    return {
        "W": normal(seed, directions, gates * size, size, scale=0.4),
        "R": normal(seed + 1, directions, gates * size, size, scale=0.4),
        "bias": normal(seed + 2, directions, 2 * gates * size, scale=0.2),
    }


def squeeze_loses_its_axes() -> Pair:
    return _edited(
        "A Squeeze lost its axes, so a text of one token is normalised over the batch instead.",
        """g (float[B,T,8] x) => (float[B,8] y) {
            score = MatMul(x, w)
            flat = Squeeze(score, at2)
            weight = Softmax<axis=-1>(flat)
            size = Shape(score)
            column = Reshape(weight, size)
            weighted = Mul(x, column)
            y = ReduceSum<keepdims=0>(weighted, at1)
        }""",
        {"Squeeze(score, at2)": "Squeeze(score)"},
        {"x": normal(1, 3, 1, 8)},
        ["flat", "weight"],
        w=normal(2, 8, 1, scale=0.4),
    )


def full_patch_padded_again() -> Pair:
    return _edited(
        "The padding to whole patches lost a remainder, so a multiple of 12 gains an empty patch.",
        """g (float[B,T] series) => (float[B,4] y) {
            length = Shape<start=1>(series)
            over = Mod(length, patch)
            lack = Sub(patch, over)
            extra = Mod(lack, patch)
            pads = Concat<axis=0>(at0, at0, at0, extra)
            padded = Pad(series, pads)
            patches = Reshape(padded, target)
            tokens = MatMul(patches, w)
            active = Tanh(tokens)
            y = ReduceMean<keepdims=0>(active, at1)
        }""",
        {"extra = Mod(lack, patch)": "", "at0, extra)": "at0, lack)"},
        {"series": normal(3, 2, 24)},
        ["lack", "extra", "pads", "padded"],
        patch=[12],
        target=[0, -1, 12],
        w=normal(4, 12, 4, scale=0.3),
    )


def recent_window_start_wraps() -> Pair:
    return _edited(
        "The last 24 steps start at T - 24, which counts from the end when T is from 13 to 23.",
        """g (float[B,T,4] x) => (float[B,2] y) {
            projected = MatMul(x, w)
            active = Tanh(projected)
            recent = Slice(active, back, end, at1)
            pooled = ReduceMean<keepdims=0>(recent, at1)
            y = MatMul(pooled, head)
        }""",
        {
            "recent = Slice(active, back,": """length = Shape<start=1, end=2>(x)
                first = Add(length, back)
                recent = Slice(active, first,"""
        },
        {"x": normal(5, 2, 18, 4)},
        ["recent"],
        back=[-24],
        w=normal(6, 4, 6, scale=0.5),
        head=normal(7, 6, 2),
    )


def frame_pooling_loses_ceil_mode() -> Pair:
    return _edited(
        "A pooling over pairs of frames lost ceil_mode, so the last of an odd number is left out.",
        """g (float[B,4,T] frames) => (float[B,3] y) {
            mixed = Conv<pads=[2,2]>(frames, w)
            active = Gelu(mixed)
            halved = MaxPool<kernel_shape=[2], strides=[2], ceil_mode=1>(active)
            pooled = ReduceMean<keepdims=0>(halved, at2)
            y = MatMul(pooled, head)
        }""",
        {", ceil_mode=1": ""},
        {"frames": normal(8, 2, 4, 9)},
        ["halved"],
        keep_names=True,
        w=normal(9, 6, 4, 3, scale=0.4),
        head=normal(10, 6, 3),
    )


def sliding_window_one_too_wide() -> Pair:
    return _edited(
        "A sliding window of 96 keys holds 97, which shows from the 97th token on.",
        """g (float[B,T,4] x) => (float[B,T,4] y) {
            q = MatMul(x, wq)
            keys = Transpose<perm=[0,2,1]>(x)
            scores = MatMul(q, keys)
            size = Shape(x)
            length = Gather(size, i1)
            position = Range(i0, length, i1)
            row = Unsqueeze(position, at1)
            distance = Sub(row, position)
            past = GreaterOrEqual(distance, i0)
            near = Less(distance, window)
            visible = And(past, near)
            masked = Where(visible, scores, hidden)
            weights = Softmax(masked)
            y = MatMul(weights, x)
        }""",
        {"near = Less(distance, window)": "far = Greater(distance, window) near = Not(far)"},
        {"x": normal(11, 1, 100, 4)},
        ["near", "visible", "masked"],
        window=96,
        wq=normal(12, 4, 4, scale=0.25),
    )


def spectrum_floor_shared_by_batch() -> Pair:
    return _edited(
        "The floor of 80 dB under a clip's peak is taken from the loudest clip in the batch.",
        """g (float[B,T,8] spectrum) => (float[B,T,4] y) {
            power = Mul(spectrum, spectrum)
            mel = MatMul(power, bank)
            positive = Max(mel, least)
            natural = Log(positive)
            bels = Mul(natural, to_decimal)
            peak = ReduceMax(bels, clip_axes)
            lowest = Sub(peak, span)
            floored = Max(bels, lowest)
            y = Mul(floored, half)
        }""",
        {"ReduceMax(bels, clip_axes)": "ReduceMax(bels)"},
        {"spectrum": normal(13, 2, 5, 8) * _floats([[[30]], [[1e-4]]])},
        ["peak", "lowest", "floored"],
        bank=np.abs(normal(14, 8, 4, scale=0.3)),
        least=1e-10,
        to_decimal=1 / np.log(10),
        clip_axes=[1, 2],
        span=8.0,
    )


def decay_matrix_factorised() -> Pair:
    return _edited(
        "A scan's decay exp(a - b) becomes exp(a) / exp(b), which is 0 / 0 on a long series.",
        """g (float[B,T,4] x) => (float[B,T,4] y) {
            gate = MatMul(x, w)
            step = Sigmoid(gate)
            rate = Mul(step, speed)
            total = CumSum(rate, i1)
            earlier = Transpose<perm=[0,2,1]>(total)
            gap = Sub(total, earlier)
            decay = Exp(gap)
            causal = Trilu<upper=0>(decay)
            y = MatMul(causal, x)
        }""",
        {
            "gap = Sub(total, earlier) decay = Exp(gap)": """now = Exp(total)
                then = Exp(earlier)
                decay = Div(now, then)"""
        },
        {"x": normal(15, 1, 160, 4)},
        ["gap", "decay"],
        w=normal(16, 4, 1, scale=0.5),
        speed=-1.8,
    )


def loss_is_mean_of_row_means() -> Pair:
    return _edited(
        "The mean loss per token becomes a mean of row means, which differs for unequal lengths.",
        """g (float[B,T,3] prediction, float[B,T,3] target, int64[B,T] attention_mask)
            => (float loss) {
            error = Sub(prediction, target)
            square = Mul(error, error)
            each = ReduceMean<keepdims=0>(square, at2)
            keep = Cast<to=1>(attention_mask)
            kept = Mul(each, keep)
            total = ReduceSum<keepdims=0>(kept)
            count = ReduceSum<keepdims=0>(keep)
            safe = Max(count, one)
            loss = Div(total, safe)
        }""",
        {
            "(kept)": "(kept, at1)",
            "(keep)": "(keep, at1)",
            "loss = Div(total, safe)": "row = Div(total, safe) loss = ReduceMean<keepdims=0>(row)",
        },
        {
            "prediction": normal(17, 2, 4, 3),
            "target": normal(18, 2, 4, 3),
            "attention_mask": _ints([[1, 1, 1, 1], [1, 0, 0, 0]]),
        },
        ["total", "count", "safe", "loss"],
    )


def backward_gru_reads_padding() -> Pair:
    return _edited(
        "A two-way GRU lost its lengths, so the backward pass starts in a short row's padding.",
        """g (int64[B,T] input_ids, int64[B,T] attention_mask) => (float[B,4] y) {
            by_time = Transpose(input_ids)
            x = Gather(table, by_time)
            count = ReduceSum<keepdims=0>(attention_mask, at1)
            lengths = Cast<to=6>(count)
            states = GRU<hidden_size=4, direction="bidirectional">(x, W, R, bias, lengths)
            first = Gather(states, i0)
            y = ReduceSum<keepdims=0>(first, at0)
        }""",
        {
            "count = ReduceSum<keepdims=0>(attention_mask, at1) lengths = Cast<to=6>(count)": "",
            ", lengths)": ")",
        },
        {"input_ids": _ints([[5, 9, 0, 0]]), "attention_mask": _ints([[1, 1, 0, 0]])},
        ["count", "lengths", "states"],
        table=normal(19, 60, 4),
        **_recurrent(20, 3, 4, directions=2),
    )


def last_token_assumes_right_padding() -> Pair:
    return _edited(
        "The last real token is found by counting the mask, which is wrong for left padding.",
        """g (float[B,T,6] states, int64[B,T] attention_mask) => (float[B,1] reward) {
            index = ArgMax<axis=1, select_last_index=1>(attention_mask)
            picked = GatherND<batch_dims=1>(states, index)
            dense = MatMul(picked, w)
            active = Tanh(dense)
            reward = MatMul(active, head)
        }""",
        {
            "index = ArgMax<axis=1, select_last_index=1>(attention_mask)": """
                count = ReduceSum(attention_mask, at1)
                index = Sub(count, i1)"""
        },
        {"states": normal(23, 2, 5, 6), "attention_mask": _ints([[1] * 5, [0, 0, 1, 1, 1]])},
        ["index", "picked"],
        w=normal(24, 6, 6, scale=0.4),
        head=normal(25, 6, 1),
    )


def positions_count_pad_tokens() -> Pair:
    return _edited(
        "Positions count every token, not only real ones, so a pad token (1) shifts the rest.",
        """g (int64[B,T] input_ids) => (float[B,T,4] y) {
            is_pad = Equal(input_ids, i1)
            is_real = Not(is_pad)
            real = Cast<to=7>(is_real)
            count = CumSum(real, i1)
            kept = Mul(count, real)
            position = Add(kept, i1)
            place = Gather(places, position)
            word = Gather(table, input_ids)
            both = Add(word, place)
            y = LayerNormalization(both, gain)
        }""",
        {
            "count = CumSum(real, i1)": """size = Shape(input_ids)
                ones = Expand(i1, size)
                count = CumSum(ones, i1)"""
        },
        {"input_ids": _ints([[1, 1, 0, 713, 2]])},
        ["count", "kept", "position"],
        table=normal(26, 3000, 4),
        places=normal(27, 514, 4),
        gain=1 + normal(28, 4, scale=0.1),
    )


def masked_maximum_filled_with_zero() -> Pair:
    return _edited(
        "Padding is zeroed before a maximum, so it wins when every real value is negative.",
        """g (float[B,T,4] x, int64[B,T] attention_mask) => (float[B,3] y) {
            product = MatMul(x, w)
            features = Add(product, bias)
            column = Unsqueeze(attention_mask, at2)
            keep = Cast<to=9>(column)
            filled = Where(keep, features, hidden)
            y = ReduceMax<keepdims=0>(filled, at1)
        }""",
        {"Cast<to=9>": "Cast<to=1>", "Where(keep, features, hidden)": "Mul(features, keep)"},
        {"x": _floats([[[-9, 1, 0, 2], [0, 0, 0, 0]]]), "attention_mask": _ints([[1, 0]])},
        ["keep", "filled", "y"],
        w=np.abs(normal(29, 4, 3, scale=0.3)) + np.eye(4, 3) * 0.4,
        bias=[2.0, 2.5, 1.8],
    )


def end_token_taken_for_largest_id() -> Pair:
    return _edited(
        "The end token is found as the largest id, although eight added tokens lie above it.",
        """g (int64[B,T] input_ids) => (float[B,4] y) {
            rows = Shape<end=1>(input_ids)
            size = Concat<axis=0>(rows, at1)
            closing = Expand(eos, size)
            ids = Concat<axis=1>(input_ids, closing)
            word = Gather(table, ids)
            prefix = CumSum(word, i1)
            states = Tanh(prefix)
            is_end = Equal(ids, eos)
            flag = Cast<to=6>(is_end)
            index = ArgMax<axis=1>(flag)
            y = GatherND<batch_dims=1>(states, index)
        }""",
        {"is_end = Equal(ids, eos) flag = Cast<to=6>(is_end)": "flag = Cast<to=6>(ids)"},
        {"input_ids": _ints([[320, 4996, 77, 4991]])},
        ["is_end", "flag", "index"],
        eos=4991,
        table=normal(30, 5000, 4, scale=0.3),
    )


def table_shards_meet_one_late() -> Pair:
    table = normal(31, 6000, 4)
    return _edited(
        "A table is split in two, and the second shard's first token is sought in the first.",
        """g (int64[B,T] input_ids) => (float[B,T,4] y) {
            ids = Clip(input_ids, i0, top)
            word = Gather(table, ids)
            scaled = Mul(word, two)
            y = MatMul(scaled, w)
        }""",
        {
            "word = Gather(table, ids)": """low_ids = Min(ids, low_top)
                low = Gather(low_rows, low_ids)
                shifted = Sub(ids, cut)
                high_ids = Max(shifted, i0)
                high = Gather(high_rows, high_ids)
                is_high = Greater(shifted, i0)
                column = Unsqueeze(is_high, at2)
                word = Where(column, high, low)"""
        },
        {"input_ids": _ints([[12, 3455, 3456, 3457]])},
        ["word"],
        table=table,
        top=5999,
        low_rows=table[:3456],
        high_rows=table[3456:],
        low_top=3455,
        cut=3456,
        w=normal(32, 4, 4, scale=0.5),
    )


def ctc_history_starts_with_zero() -> Pair:
    return _edited(
        "A CTC decoder pads its history with 0, not the blank, so a leading token 0 is lost.",
        """g (float[B,T,48] logits) => (int64[B,T] tokens) {
            best = ArgMax<axis=2, keepdims=0>(logits)
            padded = Pad(best, pads, blank)
            previous = Slice(padded, at0, last, at1)
            repeated = Equal(best, previous)
            tokens = Where(repeated, blank, best)
        }""",
        {"Pad(best, pads, blank)": "Pad(best, pads)"},
        {"logits": np.eye(48, dtype=np.float32)[[[0, 7, 7, 47]]] * 6},
        ["padded"],
        keep_names=True,
        pads=[0, 1, 0, 0],
        blank=47,
    )


def presence_penalty_counts_repeats() -> Pair:
    return _edited(
        "A presence penalty is gathered and summed, so a token seen twice is penalised twice.",
        """g (float[B,400] logits, int64[B,6] recent_ids) => (float[B,400] y) {
            column = Unsqueeze(recent_ids, at2)
            match = Equal(column, vocabulary)
            hits = Cast<to=1>(match)
            seen = ReduceMax<keepdims=0>(hits, at1)
            penalty = Mul(seen, strength)
            lowered = Sub(logits, penalty)
            y = LogSoftmax(lowered)
        }""",
        {"ReduceMax": "ReduceSum"},
        {"logits": normal(33, 1, 400), "recent_ids": _ints([[17, 250, 3, 17, 99, 8]])},
        ["seen"],
        vocabulary=np.arange(400),
        strength=0.6,
    )


def nucleus_keeps_token_at_threshold() -> Pair:
    return _edited(
        "Nucleus sampling keeps one more token when the mass before it equals top_p exactly.",
        """g (float[B,8] sorted_probabilities, float[B,1] top_p) => (float[B,8] y) {
            before = CumSum<exclusive=1>(sorted_probabilities, i1)
            inside = Less(before, top_p)
            kept = Where(inside, sorted_probabilities, zero)
            mass = ReduceSum(kept, at1)
            safe = Max(mass, least)
            y = Div(kept, safe)
        }""",
        {
            "inside = Less(": "outside = Greater(",
            "(inside, sorted_probabilities, zero)": "(outside, zero, sorted_probabilities)",
        },
        {
            "sorted_probabilities": _floats([[0.5, 0.25, 0.125, 0.125, 0, 0, 0, 0]]),
            "top_p": _floats([[0.75]]),
        },
        ["inside", "kept"],
        least=1e-12,
    )


def greedy_temperature_test_narrowed() -> Pair:
    return _edited(
        "Only a temperature of exactly 0 counts as greedy, instead of any within 1e-5 of it.",
        """g (float[B,6] state, float[B,1] temperature) => (float[B,20] y) {
            logits = MatMul(state, w)
            size = Abs(temperature)
            greedy = Less(size, least)
            divisor = Where(greedy, one, size)
            scaled = Div(logits, divisor)
            y = Softmax(scaled)
        }""",
        {"Less(size, least)": "Equal(size, zero)"},
        {"state": normal(34, 2, 6), "temperature": _floats([[0.7], [1e-6]])},
        ["greedy", "divisor"],
        w=normal(35, 6, 20, scale=0.4),
        least=1e-5,
    )


def divergence_guard_becomes_product() -> Pair:
    return _edited(
        "A KL term is masked by a product, not a selection, so a teacher's zero gives NaN.",
        """g (float[B,10] student, float[B,10] teacher_logits) => (float[B] loss) {
            teacher = Softmax(teacher_logits)
            strong = Greater(teacher, cutoff)
            p = Where(strong, teacher, zero)
            log_p = Log(p)
            log_q = LogSoftmax(student)
            ratio = Sub(log_p, log_q)
            term = Mul(p, ratio)
            safe = Where(strong, term, zero)
            loss = ReduceSum<keepdims=0>(safe, at1)
        }""",
        {"safe = Where(strong, term, zero)": "keep = Cast<to=1>(strong) safe = Mul(term, keep)"},
        {"student": normal(36, 1, 10), "teacher_logits": _floats([[18] + [-3] * 9])},
        ["safe"],
        cutoff=1e-8,
    )


def series_variance_in_one_pass() -> Pair:
    return _edited(
        "A series' variance becomes E[x^2] - E[x]^2, which cancels when its level is high.",
        """g (float[B,16] series) => (float[B,4] y) {
            level = ReduceMean(series, at1)
            centred = Sub(series, level)
            square = Mul(centred, centred)
            variance = ReduceMean(square, at1)
            padded = Add(variance, epsilon)
            spread = Sqrt(padded)
            standard = Div(centred, spread)
            y = MatMul(standard, w)
        }""",
        {
            "square = Mul(centred, centred) variance = ReduceMean(square, at1)": """
                square = Mul(series, series)
                moment = ReduceMean(square, at1)
                offset = Mul(level, level)
                excess = Sub(moment, offset)
                variance = Relu(excess)"""
        },
        {"series": 1013 + normal(37, 2, 16, scale=0.5)},
        ["square", "variance"],
        epsilon=1e-5,
        w=normal(38, 16, 4, scale=0.3),
    )


def cosine_guard_on_product() -> Pair:
    return _edited(
        "A cosine's guard of 1e-8 bounds the product of the norms, so norms below 1e-4 reach it.",
        """g (float[B,8] query, float[B,8] passage) => (float[B,1] y) {
            product = Mul(query, passage)
            dot = ReduceSum(product, at1)
            query_norm = ReduceL2(query, at1)
            passage_norm = ReduceL2(passage, at1)
            left = Max(query_norm, least)
            right = Max(passage_norm, least)
            norms = Mul(left, right)
            y = Div(dot, norms)
        }""",
        {
            "left = Max(query_norm, least) right = Max(passage_norm, least)": "",
            "norms = Mul(left, right)": """raw = Mul(query_norm, passage_norm)
                norms = Max(raw, least)""",
        },
        {"query": normal(39, 2, 8, scale=1e-5), "passage": normal(40, 2, 8, scale=1e-5)},
        ["left", "right", "norms"],
        least=1e-8,
    )


def lstm_clip_not_carried_over() -> Pair:
    return _edited(
        "An LSTM lost its clip of 6 on the gates' inputs, which only large readings reach.",
        """g (float[T,B,4] readings) => (float[B,2] y) {
            x = Mul(readings, scale)
            states, final = LSTM<hidden_size=4, clip=6.0>(x, W, R, bias)
            summary = Squeeze(final, at0)
            y = MatMul(summary, head)
        }""",
        {", clip=6.0": ""},
        {"readings": normal(41, 12, 3, 4, scale=80)},
        ["states"],
        scale=0.25,
        head=normal(42, 4, 2),
        **_recurrent(43, 4, 4),
    )


def logit_cap_spelled_with_exp() -> Pair:
    return _edited(
        "The Tanh of a logit cap becomes (e^2x - 1) / (e^2x + 1), which is NaN above about 1,330.",
        """g (float[B,6] state) => (float[B,12] y) {
            logits = MatMul(state, w)
            scaled = Div(logits, cap)
            squashed = Tanh(scaled)
            capped = Mul(squashed, cap)
            y = Softmax(capped)
        }""",
        {
            "squashed = Tanh(scaled)": """doubled = Add(scaled, scaled)
                power = Exp(doubled)
                above = Sub(power, one)
                below = Add(power, one)
                squashed = Div(above, below)"""
        },
        {"state": normal(46, 2, 6, scale=2500)},
        ["squashed"],
        cap=30.0,
        w=normal(47, 6, 12, scale=0.4),
    )


def rank_counted_from_below() -> Pair:
    return _edited(
        "A rank is the list's size less the lower scores, so tied documents get their worst rank.",
        """g (float[B,6] scores, float[B,6] relevance) => (float[B] gain) {
            own = Unsqueeze(scores, at2)
            other = Unsqueeze(scores, at1)
            beats = Greater(other, own)
            flags = Cast<to=1>(beats)
            count = ReduceSum<keepdims=0>(flags, at2)
            rank = Add(count, one)
            discounted = Div(relevance, rank)
            gain = ReduceSum<keepdims=0>(discounted, at1)
        }""",
        {"Greater(": "Less(", "Add(count, one)": "Sub(six, count)"},
        {"scores": _floats([[0.9, 0.2, 0.9, 0.4, 0.1, 0.3]]), "relevance": _floats([[1] * 6])},
        ["beats", "count", "rank"],
        six=6.0,
    )


def halting_threshold_made_strict() -> Pair:
    return _edited(
        "A token halts above a score of 1 instead of at it, and the hard gate never exceeds 1.",
        """g (float[B,T,4] x) => (float[B,T,4] y) {
            dense = MatMul(x, w1)
            active = Relu(dense)
            update = MatMul(active, w2)
            state = Add(x, update)
            logit = MatMul(state, probe)
            score = HardSigmoid<alpha=0.1, beta=0.0>(logit)
            halted = GreaterOrEqual(score, one)
            deeper = MatMul(state, w3)
            refined = Tanh(deeper)
            next = Add(state, refined)
            y = Where(halted, state, next)
        }""",
        {"GreaterOrEqual": "Greater"},
        {"x": normal(48, 2, 8, 4, scale=20)},
        ["halted", "y"],
        keep_names=True,
        w1=normal(49, 4, 8, scale=0.4),
        w2=normal(50, 8, 4, scale=0.3),
        w3=normal(51, 4, 4, scale=0.5),
        probe=normal(52, 4, 1, scale=0.4),
    )


def zero_pad_merged_into_max_pool() -> Pair:
    return _edited(
        "A Pad with zeros is merged into a MaxPool, which differs at an edge of negative values.",
        """g (float[B,2,T] x) => (float[B,3,T] y) {
            features = Conv(x, w, bias)
            active = Elu(features)
            padded = Pad(active, pads)
            y = MaxPool<kernel_shape=[5]>(padded)
        }""",
        {"padded = Pad(active, pads)": "", ">(padded)": ", pads=[2,2]>(active)"},
        {"x": np.full((1, 2, 6), -8, np.float32)},
        ["padded", "y"],
        w=np.abs(normal(53, 3, 2, 1, scale=0.5)) + 0.1,
        bias=[1.5, 2.0, 1.2],
        pads=[0, 0, 2, 0, 0, 2],
    )


def bigram_hash_in_32_bits() -> Pair:
    return _edited(
        "A bigram hash is computed in 32 bits, which overflows for ids above 23,000 or so.",
        """g (int64[B,T] input_ids) => (float[B,4] y) {
            padded = Pad(input_ids, pads)
            previous = Slice(padded, at0, last, at1)
            spread = Mul(previous, prime)
            mixed = Add(spread, input_ids)
            bucket = Mod(mixed, buckets)
            rows = Gather(table, bucket)
            y = ReduceMean<keepdims=0>(rows, at1)
        }""",
        {
            "padded = Pad(input_ids,": "ids = Cast<to=6>(input_ids) padded = Pad(ids,",
            "previous, prime)": "previous, prime32)",
            "spread, input_ids)": "spread, ids)",
            "mixed, buckets)": "mixed, buckets32)",
        },
        {"input_ids": _ints([[101, 28996, 2054, 102]])},
        ["spread", "mixed", "bucket"],
        pads=[0, 1, 0, 0],
        prime=92821,
        prime32=np.int32(92821),
        buckets=509,
        buckets32=np.int32(509),
        table=normal(54, 509, 4),
    )


def timestamps_cast_before_difference() -> Pair:
    return _edited(
        "Unix times become floats before they are subtracted, which loses gaps of a minute.",
        """g (int64[B,T] seconds, float[B,T,3] events) => (float[B,3] y) {
            latest = Slice(seconds, last, end, at1)
            gap = Sub(latest, seconds)
            age = Cast<to=1>(gap)
            distance = Abs(age)
            score = Mul(distance, rate)
            weight = Softmax(score)
            y = Einsum<equation="bt,btc->bc">(weight, events)
        }""",
        {
            "latest = Slice(seconds,": "time = Cast<to=1>(seconds) latest = Slice(time,",
            "gap = Sub(latest, seconds) age = Cast<to=1>(gap)": "age = Sub(latest, time)",
        },
        {"seconds": 1_700_000_000 + _ints([[0, 20, 45, 60]]), "events": normal(55, 1, 4, 3)},
        ["gap", "age"],
        rate=-0.02,
    )


def frame_count_rounded_once() -> Pair:
    return _edited(
        "The frames after two strided layers are counted in one division, wrong once in 160.",
        """g (int64[B] samples) => (int64[B] frames) {
            inner = Sub(samples, window)
            hops = Div(inner, hop)
            first = Add(hops, i1)
            trimmed = Sub(first, i3)
            pairs = Div(trimmed, i2)
            second = Add(pairs, i1)
            frames = Max(second, i1)
        }""",
        {
            """inner = Sub(samples, window) hops = Div(inner, hop) first = Add(hops, i1)
                trimmed = Sub(first, i3) pairs = Div(trimmed, i2)""": """
                inner = Sub(samples, field)
                pairs = Div(inner, stride)"""
        },
        {"samples": _ints([16000, 15919])},
        ["inner", "hops", "first", "trimmed", "pairs"],
        window=400,
        hop=80,
        field=559,
        stride=160,
    )


def cast_through_bool_removed() -> Pair:
    return _edited(
        "Two Casts through bool are merged, so a packed row's segments from 2 up weigh more.",
        """g (float[B,T,4] x, int64[B,T] segment_ids) => (float[B,T,4] y) {
            used = Cast<to=9>(segment_ids)
            keep = Cast<to=1>(used)
            column = Unsqueeze(keep, at2)
            dense = MatMul(x, w)
            active = Gelu(dense)
            update = Mul(active, column)
            y = Add(x, update)
        }""",
        {"used = Cast<to=9>(segment_ids)": "", "(used)": "(segment_ids)"},
        {"x": normal(56, 1, 5, 4), "segment_ids": _ints([[1, 1, 2, 2, 0]])},
        ["used", "keep"],
        w=normal(57, 4, 4, scale=0.5),
    )


def missing_steps_counted_in_scale() -> Pair:
    return _edited(
        "A mean scale is taken over all steps instead of the observed ones, so NaN lowers it.",
        """g (float[B,12] context) => (float[B,3] y) {
            missing = IsNaN(context)
            filled = Where(missing, zero, context)
            size = Abs(filled)
            observed = Where(missing, zero, one)
            count = ReduceSum(observed, at1)
            safe = Max(count, one)
            total = ReduceSum(size, at1)
            mean = Div(total, safe)
            scale = Add(mean, one)
            scaled = Div(filled, scale)
            y = MatMul(scaled, w)
        }""",
        {
            """observed = Where(missing, zero, one) count = ReduceSum(observed, at1)
                safe = Max(count, one) total = ReduceSum(size, at1)
                mean = Div(total, safe)""": "mean = ReduceMean(size, at1)"
        },
        {"context": _floats([[3, 4, np.nan, 5, 4, np.nan, 6, 5, 4, 3, 4, 5]])},
        ["observed", "count", "safe", "total", "mean"],
        w=normal(58, 12, 3, scale=0.3),
    )


def initial_cell_taken_for_zero() -> Pair:
    return _edited(
        "An LSTM's overridable cell state is zero by default, and is accepted but no longer read.",
        """g (float[T,1,4] x, float[1,1,4] h0, float[1,1,4] c0) => (float[T,1,2] y) {
            states = LSTM<hidden_size=4>(x, W, R, bias, , h0, c0)
            steps = Squeeze(states, at1)
            y = MatMul(steps, head)
        }""",
        {"h0, c0)": "h0)"},
        {"x": normal(59, 3, 1, 4), "c0": normal(60, 1, 1, 4)},
        ["states"],
        h0=np.zeros((1, 1, 4)),
        c0=np.zeros((1, 1, 4)),
        head=normal(61, 4, 2),
        **_recurrent(62, 4, 4),
    )


def focal_exponent_half_folded() -> Pair:
    return _edited(
        "An overridable focal exponent is fixed at its default of 2 for the negative class only.",
        """g (float[B,5] logits, bool[B,5] labels, float gamma) => (float[B] loss) {
            flipped = Neg(logits)
            p = Sigmoid(logits)
            q = Sigmoid(flipped)
            miss = Softplus(flipped)
            alarm = Softplus(logits)
            miss_weight = Pow(q, gamma)
            alarm_weight = Pow(p, gamma)
            positive = Mul(miss, miss_weight)
            negative = Mul(alarm, alarm_weight)
            each = Where(labels, positive, negative)
            loss = ReduceMean<keepdims=0>(each, at1)
        }""",
        {"Pow(p, gamma)": "Mul(p, p)"},
        {"logits": normal(65, 2, 5), "labels": normal(66, 2, 5) > 0, "gamma": _floats(1.5)},
        ["alarm_weight"],
        gamma=2.0,
    )


def _classifier(why: str, edits: Mapping[str, str]) -> Pair:
    return _edited(
        why,
        """g (int64[B,T] input_ids) => (float[B] score) {
            word = Gather(table, input_ids)
            pooled = ReduceMean<keepdims=0>(word, at1)
            logit = MatMul(pooled, w)
            flat = Squeeze(logit, at1)
            score = Sigmoid(flat)
        }""",
        edits,
        {"input_ids": _ints([[4, 80, 19], [7, 7, 150]])},
        [],
        table=normal(67, 200, 6),
        w=normal(68, 6, 1),
    )


def ids_declared_as_int32() -> Pair:
    why = "The token ids are declared as int32, so a tokenizer's int64 ids are refused."
    return _classifier(why, {"int64[B,T]": "int32[B,T]"})


def length_declared_as_traced() -> Pair:
    why = "The input is declared with the 16 tokens of the trace, so other lengths are refused."
    return _classifier(why, {"int64[B,T]": "int64[B,16]"})


def shared_heads_tiled() -> Pair:
    return _edited(
        "Shared value heads are repeated as 0, 1, 0, 1 instead of 0, 0, 1, 1.",
        """g (float[B,4,T,2] q, float[B,2,T,2] k, float[B,2,T,2] v) => (float[B,T,8] y) {
            keys = Gather<axis=1>(k, group)
            values = Gather<axis=1>(v, group)
            scores = Einsum<equation="bhtc,bhsc->bhts">(q, keys)
            weights = Softmax(scores)
            heads = MatMul(weights, values)
            by_token = Transpose<perm=[0,2,1,3]>(heads)
            merged = Reshape(by_token, target)
            y = MatMul(merged, w)
        }""",
        {"Gather<axis=1>(v, group)": "Tile(v, repeats)"},
        {"q": normal(72, 1, 4, 3, 2), "k": normal(73, 1, 2, 3, 2), "v": normal(74, 1, 2, 3, 2)},
        ["values"],
        group=[0, 0, 1, 1],
        repeats=[1, 2, 1, 1],
        target=[0, 0, 8],
        w=normal(75, 8, 8, scale=0.3),
    )


def shift_folded_through_causal_padding() -> Pair:
    w, shift = normal(76, 4, 4, 3, scale=0.3), normal(77, 4, 1, scale=0.05)
    return _edited(
        "A shift is folded into a causal convolution's bias, which spoils the first two steps.",
        """g (float[B,2,T] x) => (float[B,2] y) {
            lifted = Conv(x, lift)
            active = Relu(lifted)
            shifted = Add(active, shift)
            mixed = Conv<pads=[2,0]>(shifted, w)
            gated = Tanh(mixed)
            skip = Add(gated, lifted)
            pooled = ReduceMean<keepdims=0>(skip, at2)
            y = MatMul(pooled, head)
        }""",
        {"shifted = Add(active, shift)": "", "(shifted, w)": "(active, w, folded)"},
        {"x": normal(78, 2, 2, 6)},
        ["shifted", "mixed"],
        lift=normal(79, 4, 2, 1),
        shift=shift,
        w=w,
        folded=(w * shift).sum(axis=(1, 2)),
        head=normal(80, 4, 2),
    )


def maximum_moved_before_negative_gain() -> Pair:
    return _edited(
        "A maximum over tokens moves before a gain, although one small gain of 16 is negative.",
        """g (int64[B,T] input_ids) => (float[B,3] y) {
            word = Gather(table, input_ids)
            dense = MatMul(word, w)
            active = Tanh(dense)
            scaled = Mul(active, gain)
            pooled = ReduceMax<keepdims=0>(scaled, at1)
            logits = MatMul(pooled, head)
            y = Softmax(logits)
        }""",
        {
            "scaled = Mul(active, gain)": "peak = ReduceMax<keepdims=0>(active, at1)",
            "ReduceMax<keepdims=0>(scaled, at1)": "Mul(peak, gain)",
        },
        {"input_ids": _ints([[3, 41, 59, 26, 5]])},
        ["scaled", "pooled"],
        table=normal(81, 100, 6),
        w=normal(82, 6, 16, scale=0.4),
        gain=np.where(np.arange(16) == 11, -0.03, 1 + normal(83, 16, scale=0.2)),
        head=normal(84, 16, 3, scale=0.3),
    )


def middle_lstm_gates_in_other_order() -> Pair:
    weights = _recurrent(85, 4, 4)
    return _edited(
        "The second of three LSTMs with shared weights has its bias in PyTorch's order of gates.",
        """g (float[T,B,4] x) => (float[T,B,4] y) {
            first = LSTM<hidden_size=4>(x, W, R, bias)
            first_steps = Squeeze(first, at1)
            lower = Add(x, first_steps)
            second = LSTM<hidden_size=4>(lower, W, R, bias)
            second_steps = Squeeze(second, at1)
            upper = Add(lower, second_steps)
            third = LSTM<hidden_size=4>(upper, W, R, bias)
            third_steps = Squeeze(third, at1)
            y = Add(upper, third_steps)
        }""",
        {"(lower, W, R, bias)": "(lower, W, R, reordered)"},
        {"x": normal(88, 4, 2, 4)},
        ["second"],
        reordered=weights["bias"].reshape(2, 4, 4)[:, [0, 2, 3, 1]].reshape(1, 32),
        **weights,
    )


def season_shifted_under_high_level() -> Pair:
    season = normal(89, 7, scale=2)
    return _edited(
        "A forecast's weekly pattern starts a day late, which a level near 5,000 nearly hides.",
        """g (float[B,14] history) => (float[B,7] forecast) {
            dense = MatMul(history, w)
            trend = Tanh(dense)
            seasonal = Add(trend, season)
            spread = Mul(seasonal, half)
            forecast = Add(spread, level)
        }""",
        {"Add(trend, season)": "Add(trend, late)"},
        {"history": normal(90, 2, 14)},
        ["seasonal"],
        w=normal(91, 14, 7, scale=0.3),
        season=season,
        late=np.roll(season, 1),
        level=5000.0,
    )


def rotary_pairs_interleaved_for_keys() -> Pair:
    return _edited(
        "The keys' rotary embedding pairs neighbours, while the queries' pairs the two halves.",
        """g (float[B,T,4] x) => (float[B,T,T] y) {
            length = Shape<start=1, end=2>(x)
            cos = Slice(cosines, at0, length)
            sin = Slice(sines, at0, length)
            q = MatMul(x, wq)
            q_turned = MatMul(q, halves)
            q_cos = Mul(q, cos)
            q_sin = Mul(q_turned, sin)
            queries = Add(q_cos, q_sin)
            k = MatMul(x, wk)
            k_turned = MatMul(k, halves)
            k_cos = Mul(k, cos)
            k_sin = Mul(k_turned, sin)
            keys = Add(k_cos, k_sin)
            scores = Einsum<equation="btc,bsc->bts">(queries, keys)
            y = Softmax(scores)
        }""",
        {"MatMul(k, halves)": "MatMul(k, neighbours)"},
        {"x": normal(92, 1, 5, 4)},
        ["k_turned"],
        cosines=np.cos(np.outer(np.arange(256), [1, 0.01, 1, 0.01])),
        sines=np.sin(np.outer(np.arange(256), [1, 0.01, 1, 0.01])),
        halves=np.kron([[0, 1], [-1, 0]], np.eye(2)),
        neighbours=np.kron(np.eye(2), [[0, 1], [-1, 0]]),
        wq=normal(93, 4, 4, scale=0.4),
        wk=normal(94, 4, 4, scale=0.4),
    )


def root_of_square_removed() -> Pair:
    return _edited(
        "The root of a square is removed, although a learned scale can be negative on an outlier.",
        """g (float[B,6] history, float[B,1] target) => (float[B,1] score) {
            mean = MatMul(history, w_mean)
            raw = Gemm(history, w_scale, offset)
            square = Pow(raw, two)
            root = Pow(square, half)
            scale = Add(root, least)
            error = Sub(target, mean)
            score = Div(error, scale)
        }""",
        {"square = Pow(raw, two) root = Pow(square, half)": "", "Add(root,": "Add(raw,"},
        {"history": np.full((1, 6), -25, np.float32), "target": _floats([[1]])},
        ["square", "root"],
        w_mean=normal(95, 6, 1, scale=0.4),
        w_scale=np.abs(normal(96, 6, 1, scale=0.1)),
        offset=[2.0],
        least=1e-3,
    )
