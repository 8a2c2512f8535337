"""Correct rewrites of transformers, recurrent nets, losses, sampling heads and time series."""

import numpy as np

from benchmarks.faults.pair import Pair, normal
from benchmarks.faults.sequence_faults import _edited, _floats, _ints, _recurrent


def projections_fused_with_scale() -> Pair:
    wq, wk, wv = (normal(seed, 6, 4, scale=0.4) for seed in (101, 102, 103))
    return _edited(
        "Three projections become one, and the scale of the scores moves into the queries' part.",
        """g (int64[B,T] input_ids) => (float[B,T,4] y) {
            x = Gather(table, input_ids)
            q = MatMul(x, wq)
            k = MatMul(x, wk)
            v = MatMul(x, wv)
            raw = Einsum<equation="btc,bsc->bts">(q, k)
            scores = Div(raw, two)
            weights = Softmax(scores)
            y = MatMul(weights, v)
        }""",
        {
            "q = MatMul(x, wq) k = MatMul(x, wk) v = MatMul(x, wv)": """all = MatMul(x, fused)
                k, v, q = Split<axis=2, num_outputs=3>(all)""",
            "scores = Div(raw, two) weights = Softmax(scores)": "weights = Softmax(raw)",
        },
        {"input_ids": _ints([[3, 14, 15, 92]])},
        table=normal(104, 100, 6),
        wq=wq,
        wk=wk,
        wv=wv,
        fused=np.hstack([wk, wv, wq / 2]),
    )


def attention_biases_dropped_and_moved() -> Pair:
    return _edited(
        "The keys' bias cancels in the softmax, and the values' bias is added after the average.",
        """g (int64[B,T] input_ids) => (float[B,T,4] y) {
            x = Gather(table, input_ids)
            raw_k = MatMul(x, wk)
            k = Add(raw_k, key_bias)
            v = Add(x, value_bias)
            scores = Einsum<equation="btc,bsc->bts">(x, k)
            weights = Softmax(scores)
            y = MatMul(weights, v)
        }""",
        {
            "k = Add(raw_k, key_bias) v = Add(x, value_bias)": "",
            "(x, k)": "(x, raw_k)",
            "y = MatMul(weights, v)": "mixed = MatMul(weights, x) y = Add(mixed, value_bias)",
        },
        {"input_ids": _ints([[27, 18, 28, 1]])},
        table=normal(105, 80, 4),
        wk=normal(106, 4, 4, scale=0.3),
        key_bias=normal(107, 4, scale=0.5),
        value_bias=normal(108, 4, scale=0.5),
    )


def shared_heads_gathered() -> Pair:
    return _edited(
        "Shared heads are repeated by a Gather instead of a Tile between two changes of shape.",
        """g (float[B,6,T,T] scores, float[B,2,T,4] v) => (float[B,6,T,4] y) {
            apart = Unsqueeze(v, at2)
            copies = Tile(apart, repeats)
            rows = Shape<end=1>(v)
            tail = Shape<start=2>(v)
            target = Concat<axis=0>(rows, heads, tail)
            values = Reshape<allowzero=1>(copies, target)
            weights = Softmax(scores)
            y = MatMul(weights, values)
        }""",
        {
            """apart = Unsqueeze(v, at2) copies = Tile(apart, repeats) rows = Shape<end=1>(v)
                tail = Shape<start=2>(v) target = Concat<axis=0>(rows, heads, tail)""": "",
            "Reshape<allowzero=1>(copies, target)": "Gather<axis=1>(v, group)",
        },
        {"scores": normal(109, 2, 6, 3, 3), "v": normal(110, 2, 2, 3, 4)},
        repeats=[1, 1, 3, 1, 1],
        heads=[6],
        group=[0, 0, 0, -1, -1, -1],
    )


def rotary_sign_moved_into_table() -> Pair:
    angles = np.outer(np.arange(128), [1, 0.01, 1, 0.01])
    return _edited(
        "The rotation's halves are swapped by a Gather, and its sign moves into the sine table.",
        """g (float[B,T,4] x, int64[B,T] position_ids) => (float[B,T,4] y) {
            cos = Gather(cosines, position_ids)
            sin = Gather(sines, position_ids)
            front, rear = Split<axis=2, num_outputs=2>(x)
            negated = Neg(rear)
            turned = Concat<axis=2>(negated, front)
            along = Mul(x, cos)
            across = Mul(turned, sin)
            y = Add(along, across)
        }""",
        {
            "(sines,": "(signed,",
            "front, rear = Split<axis=2, num_outputs=2>(x) negated = Neg(rear)": "",
            "Concat<axis=2>(negated, front)": "Gather<axis=2>(x, swap)",
        },
        {"x": normal(111, 1, 3, 4), "position_ids": _ints([[0, 1, 127]])},
        cosines=np.cos(angles),
        sines=np.sin(angles),
        signed=np.sin(angles) * [-1, -1, 1, 1],
        swap=[2, 3, 0, 1],
    )


def table_projected_and_reordered() -> Pair:
    table, w = normal(112, 900, 3), normal(113, 3, 6, scale=0.5)
    order = np.random.default_rng(114).permutation(900)
    return _edited(
        "A projection is folded into a table, whose rows are reordered behind a map of the ids.",
        """g (int64[B,T] input_ids) => (float[B,T,6] y) {
            word = Gather(table, input_ids)
            wide = MatMul(word, w)
            y = Gelu(wide)
        }""",
        {
            "word = Gather(table, input_ids)": "row = Gather(rows, input_ids)",
            "MatMul(word, w)": "Gather(folded, row)",
        },
        {"input_ids": _ints([[0, 899, 450, -1]])},
        table=table,
        w=w,
        rows=np.argsort(order),
        folded=(table @ w)[order],
    )


def lstm_biases_summed() -> Pair:
    weights = _recurrent(115, 4, 4)
    summed = weights["bias"].reshape(2, 16).sum(axis=0)
    return _edited(
        "An LSTM's two biases are summed into one, and its last step is read from its final state.",
        """g (int64[T,B] input_ids) => (float[B,4] y) {
            x = Gather(table, input_ids)
            states = LSTM<hidden_size=4>(x, W, R, bias)
            final = Gather(states, newest)
            y = Squeeze(final, at0)
        }""",
        {"states =": "states, final =", "bias) final = Gather(states, newest)": "single)"},
        {"input_ids": _ints([[1, 2], [30, 4], [5, 49]])},
        table=normal(118, 50, 4),
        newest=-1,
        single=np.concatenate([summed, np.zeros(16)])[None],
        **weights,
    )


def reverse_gru_as_flipped_forward() -> Pair:
    return _edited(
        "A backward GRU without lengths becomes a forward one between two flips of time.",
        """g (float[T,B,4] readings) => (float[T,B,4] y) {
            x = Tanh(readings)
            states = GRU<hidden_size=4, direction="reverse">(x, W, R, bias)
            y = Squeeze(states, at1)
        }""",
        {
            'states = GRU<hidden_size=4, direction="reverse">(x, W, R, bias)': """
                flipped = Slice(x, last, start, at0, last)
                forward = GRU<hidden_size=4>(flipped, W, R, bias)
                states = Slice(forward, last, start, at0, last)"""
        },
        {"readings": normal(119, 5, 2, 4)},
        start=[-(2**63) + 1],
        **_recurrent(120, 3, 4),
    )


def huber_loss_without_branch() -> Pair:
    return _edited(
        "A Huber loss is spelled with a minimum instead of a choice between two branches.",
        """g (float[B,T] prediction, float[B,T] target) => (float[B,T] loss) {
            error = Sub(prediction, target)
            size = Abs(error)
            small = Less(size, delta)
            halved = Mul(size, half)
            inner = Mul(halved, size)
            excess = Sub(size, half_delta)
            outer = Mul(excess, delta)
            loss = Where(small, inner, outer)
        }""",
        {
            "small = Less(size, delta) halved = Mul(size, half) inner = Mul(halved, size)": """
                capped = Min(size, delta)
                halved = Mul(capped, half)""",
            "Sub(size, half_delta) outer = Mul(excess, delta)": "Sub(size, halved)",
            "Where(small, inner, outer)": "Mul(excess, capped)",
        },
        {"prediction": _floats([[0, 1.5, -40, 0.3]]), "target": _floats([[0, 0, 2, 1]])},
        delta=1.5,
        half_delta=0.75,
    )


def clamp_after_layer_norm_dropped() -> Pair:
    return _edited(
        "A clamp at 8 is dropped, since this layer norm over 8 features stays below 4.",
        """g (float[B,T,8] x) => (float[B,T,4] y) {
            bounded = Tanh(x)
            placed = Add(bounded, offset)
            normed = LayerNormalization(placed, gain)
            clamped = Clip(normed, low, high)
            y = MatMul(clamped, w)
        }""",
        {"clamped = Clip(normed, low, high)": "", "(clamped, w)": "(normed, w)"},
        {"x": normal(123, 2, 3, 8, scale=5)},
        keep_names=True,
        offset=normal(124, 8),
        gain=np.linspace(0.7, 1.4, 8),
        low=-8.0,
        high=8.0,
        w=normal(125, 8, 4, scale=0.4),
    )


def mask_fill_lowered_under_cap() -> Pair:
    return _edited(
        "A causal mask fills with -1e4 instead of -1e9, which is enough for scores capped at 20.",
        """g (float[B,T,T] scores) => (float[B,T,T] y) {
            scaled = Div(scores, cap)
            squashed = Tanh(scaled)
            capped = Mul(squashed, cap)
            size = Shape<start=1>(scores)
            ones = Expand(one, size)
            lower = Trilu<upper=0>(ones)
            visible = Cast<to=9>(lower)
            masked = Where(visible, capped, hidden)
            y = Softmax(masked)
        }""",
        {
            "ones = Expand(one, size) lower = Trilu<upper=0>(ones)": "fill = Expand(mild, size)",
            "visible = Cast<to=9>(lower)": "upper_part = Trilu(fill, i1)",
            "Where(visible, capped, hidden)": "Add(capped, upper_part)",
        },
        {"scores": normal(126, 2, 5, 5, scale=50)},
        cap=20.0,
        mild=-1e4,
    )


def label_gathered_instead_of_selected() -> Pair:
    return _edited(
        "A cross entropy gathers the label's entry, and is still zero for a label out of range.",
        """g (float[B,10] logits, int64[B,1] labels) => (float[B,1] loss) {
            log_p = LogSoftmax(logits)
            match = Equal(labels, classes)
            chosen = Where(match, log_p, zero)
            picked = ReduceSum(chosen, at1)
            loss = Neg(picked)
        }""",
        {
            "match = Equal(labels, classes) chosen = Where(match, log_p, zero)": """
                index = Clip(labels, i0, top)
                valid = Equal(index, labels)
                entry = GatherElements<axis=1>(log_p, index)""",
            "ReduceSum(chosen, at1)": "Where(valid, entry, zero)",
        },
        {"logits": normal(127, 4, 10), "labels": _ints([[0], [9], [-100], [10]])},
        classes=np.arange(10),
        top=9,
    )


def moving_average_as_convolution() -> Pair:
    return _edited(
        "A moving average that counts its padding becomes a depthwise convolution.",
        """g (float[B,3,T] x) => (float[B,3,T] y) {
            bounded = Clip(x, low, high)
            trend = AveragePool<kernel_shape=[5], pads=[2,2], count_include_pad=1>(bounded)
            y = Sub(bounded, trend)
        }""",
        {
            "AveragePool<kernel_shape=[5],": "Conv<group=3,",
            ", count_include_pad=1>(bounded)": ">(bounded, box)",
        },
        {"x": normal(128, 2, 3, 7)},
        low=-5.0,
        high=5.0,
        box=np.full((3, 1, 5), 0.2),
    )


def remaining_tokens_from_total() -> Pair:
    return _edited(
        "The count of later tokens is the total less a running count, instead of a reversed sum.",
        """g (int64[B,T] attention_mask) => (float[B,T,4] y) {
            later = CumSum<reverse=1, exclusive=1>(attention_mask, i1)
            bucket = Min(later, top)
            y = Gather(table, bucket)
        }""",
        {
            "later = CumSum<reverse=1, exclusive=1>(attention_mask, i1)": """
                total = ReduceSum(attention_mask, at1)
                so_far = CumSum(attention_mask, i1)
                later = Sub(total, so_far)"""
        },
        {"attention_mask": _ints([[0, 0, 1, 1, 1], [1, 1, 1, 1, 0]])},
        top=31,
        table=normal(129, 32, 4),
    )


def calendar_arithmetic_merged() -> Pair:
    return _edited(
        "Two truncating divisions become one, and a remainder by 168 before one by 24 is dropped.",
        """g (int64[B,T] seconds) => (float[B,T,4] y) {
            minutes = Div(seconds, sixty)
            hours = Div(minutes, sixty)
            of_week = Mod(hours, week)
            of_day = Mod(of_week, day)
            y = Gather(table, of_day)
        }""",
        {
            "minutes = Div(seconds, sixty)": "",
            "Div(minutes, sixty)": "Div(seconds, hour)",
            "of_week = Mod(hours, week) of_day = Mod(of_week, day)": "of_day = Mod(hours, day)",
        },
        {"seconds": _ints([[0, 3599, 3600, -3601, 1_700_000_000]])},
        sixty=60,
        hour=3600,
        week=168,
        day=24,
        table=normal(130, 24, 4),
    )


def repetition_penalty_as_minimum() -> Pair:
    return _edited(
        "A repetition penalty above 1 takes the lower of two results instead of testing the sign.",
        """g (float[B,30] logits, bool[B,30] seen) => (float[B,30] y) {
            grown = Mul(logits, penalty)
            shrunk = Div(logits, penalty)
            negative = Less(logits, zero)
            lowered = Where(negative, grown, shrunk)
            y = Where(seen, lowered, logits)
        }""",
        {"negative = Less(logits, zero)": "", "Where(negative, ": "Min("},
        {"logits": normal(131, 2, 30, scale=4), "seen": normal(132, 2, 30) > 0},
        keep_names=True,
        penalty=1.3,
    )


def maximum_moved_through_negative_scale() -> Pair:
    return _edited(
        "A maximum over time moves before a Relu and a negative scale, and becomes a minimum.",
        """g (float[B,T,5] costs) => (float[B,5] y) {
            scores = Mul(costs, scale)
            raised = Add(scores, margin)
            active = Relu(raised)
            y = ReduceMax<keepdims=0>(active, at1)
        }""",
        {
            "scores = Mul(costs,": "best = ReduceMin<keepdims=0>(costs, at1) scores = Mul(best,",
            "active = Relu(raised) y = ReduceMax<keepdims=0>(active, at1)": "y = Relu(raised)",
        },
        {"costs": normal(133, 2, 6, 5)},
        scale=-0.1 - np.abs(normal(134, 5, scale=0.3)),
        margin=normal(135, 5, scale=0.5),
    )


def missing_value_found_by_comparison() -> Pair:
    return _edited(
        "A test for NaN or a negative reading becomes one comparison, which NaN fails too.",
        """g (float[B,T,3] readings) => (float[B,T,2] y) {
            missing = IsNaN(readings)
            negative = Less(readings, zero)
            invalid = Or(missing, negative)
            filled = Where(invalid, typical, readings)
            y = MatMul(filled, w)
        }""",
        {
            "missing = IsNaN(readings) negative = Less(readings, zero)": "",
            "invalid = Or(missing, negative)": "valid = GreaterOrEqual(readings, zero)",
            "(invalid, typical, readings)": "(valid, readings, typical)",
        },
        {"readings": _floats([[[1, np.nan, 0], [-999, 2, -0.0]]])},
        typical=[0.4, 1.2, 3.0],
        w=normal(136, 3, 2, scale=0.3),
    )


def two_class_softmax_as_sigmoid() -> Pair:
    w, bias = normal(137, 6, 2, scale=0.5), normal(138, 2)
    return _edited(
        "The second entry of a two-class softmax becomes a sigmoid of the logits' difference.",
        """g (float[B,6] state) => (float[B] y) {
            pooled = Tanh(state)
            logits = Gemm(pooled, w, bias)
            both = Softmax(logits)
            y = Gather<axis=1>(both, i1)
        }""",
        {
            "w, bias) both = Softmax(logits)": "w_gap, bias_gap) column = Sigmoid(logits)",
            "Gather<axis=1>(both, i1)": "Squeeze(column, at1)",
        },
        {"state": normal(139, 3, 6)},
        w=w,
        bias=bias,
        w_gap=w[:, 1:] - w[:, :1],
        bias_gap=bias[1:] - bias[:1],
    )


def last_token_sliced_before_head() -> Pair:
    return _edited(
        "Only the last token goes through the head, and its running sum becomes a plain sum.",
        """g (int64[B,T] input_ids) => (float[B,16] y) {
            word = Gather(table, input_ids)
            states = CumSum(word, i1)
            normed = LayerNormalization(states, gain)
            logits = MatMul(normed, head)
            y = Gather<axis=1>(logits, newest)
        }""",
        {
            "CumSum(word, i1)": "ReduceSum<keepdims=0>(word, at1)",
            "logits = MatMul(normed, head) y = Gather<axis=1>(logits, newest)": """
                y = MatMul(normed, head)""",
        },
        {"input_ids": _ints([[1, 5, 9], [15, 0, 2]])},
        # The rows are multiples of 1/64, so that their sum is exact in any order.
        table=np.round(normal(140, 16, 8) * 64) / 64,
        gain=1 + normal(141, 8, scale=0.1),
        head=normal(142, 8, 16, scale=0.3),
        newest=-1,
    )


def overridable_temperature_moved() -> Pair:
    return _edited(
        "A shortlist is gathered before the division by a temperature, which stays overridable.",
        """g (float[B,40] logits, float temperature) => (float[B,5] y) {
            safe = Max(temperature, least)
            scaled = Div(logits, safe)
            short = Gather<axis=1>(scaled, shortlist)
            y = Softmax(short)
        }""",
        {
            "Max(temperature, least)": "Clip(temperature, least)",
            "scaled = Div(logits, safe)": "chosen = Gather<axis=1>(logits, shortlist)",
            "Gather<axis=1>(scaled, shortlist)": "Div(chosen, safe)",
        },
        {"logits": normal(143, 2, 40), "temperature": _floats(0.6)},
        temperature=1.0,
        least=0.05,
        shortlist=[2, 3, 11, 29, 39],
    )


def latest_peak_found_by_flipping() -> Pair:
    return _edited(
        "The steps since the last of equal peaks are the first peak's index in the flipped series.",
        """g (float[B,T] series) => (int64[B,1] age) {
            size = Abs(series)
            peak = ArgMax<axis=1, select_last_index=1>(size)
            length = Shape<start=1>(series)
            newest = Sub(length, i1)
            age = Sub(newest, peak)
        }""",
        {
            """peak = ArgMax<axis=1, select_last_index=1>(size) length = Shape<start=1>(series)
                newest = Sub(length, i1)""": "flipped = Slice(size, last, start, at1, last)",
            "Sub(newest, peak)": "ArgMax<axis=1>(flipped)",
        },
        {"series": _floats([[1, -3, 2, 3, 0], [0, 0, 0, 0, 0]])},
        start=[-(2**63) + 1],
    )


def block_padding_by_negative_remainder() -> Pair:
    return _edited(
        "The padding to whole blocks becomes the non-negative remainder of the negated length.",
        """g (float[B,T] series) => (float[B,N] y) {
            length = Shape<start=1>(series)
            raised = Add(length, nearly)
            count = Div(raised, block)
            whole = Mul(count, block)
            extra = Sub(whole, length)
            pads = Concat<axis=0>(at0, extra, at0, at0)
            padded = Pad(series, pads)
            blocks = Reshape(padded, target)
            y = ReduceMax<keepdims=0>(blocks, at2)
        }""",
        {
            "raised = Add(length, nearly) count = Div(raised, block) whole = Mul(count, block)": "",
            "extra = Sub(whole, length)": "negated = Neg(length) extra = Mod(negated, block)",
        },
        {"series": normal(144, 2, 13)},
        block=[6],
        nearly=[5],
        target=[0, -1, 6],
    )
