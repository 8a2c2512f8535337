"""Faulty rewrites of vision, audio, detection, tabular and recommender models."""

from typing import Any

import numpy as np

from benchmarks.faults.pair import Pair, model, normal


def _side(diff: str, sign: str, weights: dict[str, Any]) -> Any:
    lines = [line.strip() for line in diff.strip().splitlines()]
    other = "+" if sign == "-" else "-"
    head, *body = [line.removeprefix(sign) for line in lines if not line.startswith(other)]
    text = "\n".join([head, "{", *body, "}"])
    graph = model(text).graph
    read = {name for node in graph.node for name in node.input}
    read |= {value.name for value in graph.input}
    return model(text, **{name: value for name, value in weights.items() if name in read})


def _both(diff: str, rename: bool = True, **weights: Any) -> tuple[Any, Any]:
    """Builds a model and its candidate from a signature line that is followed by nodes.

    A line that starts with - is the model's alone, and one that starts with + is the candidate's.
    Unless told not to, the candidate numbers its nodes and inner values, as an exporter would.
    """
    original, candidate = _side(diff, "-", weights), _side(diff, "+", weights)
    if rename:
        graph = candidate.graph
        names = {value.name: value.name for value in [*graph.input, *graph.output]} | {"": ""}
        for tensor in graph.initializer:
            tensor.name = names.setdefault(tensor.name, f"const_{len(names)}")
        for index, node in enumerate(graph.node):
            node.name = f"{node.op_type}_{index}"
            node.input[:] = [names[name] for name in node.input]
            node.output[:] = [names.setdefault(name, f"val_{len(names)}") for name in node.output]
    return original, candidate


def _floats(*values: Any) -> Any:
    return np.array(values, np.float32)


def _ints(*values: Any) -> Any:
    return np.array(values, np.int64)


# Faults that show at certain sizes.


def pool_ceil_mode_lost() -> Pair:
    diff = """
        g (float[N,3,H,W] image) => (float[N,5] logits)
        conv = Conv<pads=[1,1,1,1], strides=[2,2]>(image, w)
        act = Relu(conv)
      - pool = MaxPool<kernel_shape=[2,2], strides=[2,2], ceil_mode=1>(act)
      + pool = MaxPool<kernel_shape=[2,2], strides=[2,2]>(act)
        mean = GlobalAveragePool(pool)
        flat = Flatten(mean)
        logits = MatMul(flat, head)
    """
    both = _both(diff, w=normal(1, 6, 3, 3, 3, scale=0.2), head=normal(2, 6, 5))
    why = "The pool lost ceil_mode, so the last row or column of an odd feature map is left out."
    return Pair(*both, why, {"image": normal(3, 1, 3, 10, 10)}, ["pool"])


def pyramid_level_resized_by_other_rule() -> Pair:
    diff = """
        g (float[1,3,H,W] image) => (float[1,4,?,?] level)
        conv = Conv<pads=[1,1,1,1]>(image, w)
        act = Relu(conv)
        size = Shape<start=2>(act)
        padded = Add(size, seven)
        eighth = Div(padded, eight)
        target = Concat<axis=0>(lead, eighth)
      - level = Resize<mode="linear", coordinate_transformation_mode="pytorch_half_pixel">(
      + level = Resize<mode="linear", coordinate_transformation_mode="half_pixel">(
            act, "", "", target)
    """
    both = _both(diff, w=normal(1, 4, 3, 3, 3, scale=0.3), seven=7, eight=8, lead=[1, 4])
    why = "pytorch_half_pixel became half_pixel, which differs when a side is resized to 1."
    return Pair(*both, why, {"image": normal(2, 1, 3, 6, 16)}, ["level"])


def frame_padding_adds_whole_hop() -> Pair:
    diff = """
        g (float[1,T] wave) => (float[?,8] features)
        length = Shape<start=1>(wave)
        rest = Mod(length, hop)
      - gap = Sub(hop, rest)
      - extra = Mod(gap, hop)
      + extra = Sub(hop, rest)
        pads = Concat<axis=0>(front, extra)
        padded = Pad(wave, pads)
        frames = Reshape(padded, target)
        mixed = MatMul(frames, w)
        features = Tanh(mixed)
    """
    both = _both(diff, hop=[80], front=[0, 0, 0], target=[-1, 80], w=normal(1, 80, 8, scale=0.1))
    why = "A clip whose length is a multiple of the hop of 80 is padded by a whole extra frame."
    return Pair(*both, why, {"wave": normal(2, 1, 160)}, ["gap", "extra", "pads", "padded"])


def squeeze_takes_single_item_axis() -> Pair:
    diff = """
        g (float[K,6] items, float[6] user) => (float[?] scores)
        crossed = Mul(items, user)
        hidden = Gemm(crossed, w, b)
        act = Relu(hidden)
        logit = MatMul(act, head)
      - flat = Squeeze(logit, last)
      + flat = Squeeze(logit)
        scores = Sigmoid(flat)
    """
    both = _both(diff, False, w=normal(1, 6, 8), b=normal(2, 8), head=normal(3, 8, 1), last=[1])
    why = "A Squeeze lost its axes, so the scores of a single item come out as a scalar."
    return Pair(*both, why, {"items": normal(4, 1, 6), "user": normal(5, 6)}, ["flat"])


def proposals_cut_at_default_limit() -> Pair:
    diff = """
        g (float[K,8] proposals) => (float[3] presence)
      - kept = Slice(proposals, start, limit, start)
      + kept = Slice(proposals, start, default, start)
        logits = Gemm(kept, w, b)
        scores = Sigmoid(logits)
        presence = ReduceMean<keepdims=0>(scores, start)
    """
    both = _both(diff, start=[0], limit=[1000], default=[300], w=normal(1, 8, 3), b=normal(2, 3))
    why = "Only the first 300 proposals are kept, where the model keeps 1,000."
    return Pair(*both, why, {"proposals": normal(3, 400, 8)}, ["kept"])


def grid_rows_counted_by_height() -> Pair:
    diff = """
        g (float[1,4,H,W] features) => (int64[1,2] row, int64[1,2] column)
        heat = Conv<pads=[1,1,1,1]>(features, w)
        flat = Reshape(heat, target)
        peak = ArgMax<axis=2, keepdims=0>(flat)
        width = Shape<start=3>(heat)
      + height = Shape<start=2, end=3>(heat)
      - row = Div(peak, width)
      + row = Div(peak, height)
        column = Mod(peak, width)
    """
    both = _both(diff, w=normal(1, 2, 4, 3, 3), target=[1, 2, -1])
    why = "A keypoint's row is its index over the height, which is right only on a square map."
    return Pair(*both, why, {"features": normal(2, 1, 4, 4, 12)}, ["width", "row"])


# Faults that show on large, tiny, negative or zero values.


def zero_pad_folded_into_max_pool() -> Pair:
    diff = """
        g (float[1,3,8,8] image) => (float[1,4,4,4] out)
        conv = Conv<pads=[1,1,1,1]>(image, w, b)
        act = LeakyRelu<alpha=0.1>(conv)
      - padded = Pad(act, pads)
      - pool = MaxPool<kernel_shape=[3,3], strides=[2,2]>(padded)
      + pool = MaxPool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]>(act)
        out = Conv(pool, mix)
    """
    w, mix = normal(1, 4, 3, 3, 3, scale=0.1), normal(2, 4, 4, 1, 1)
    both = _both(diff, w=w, b=[1.2, 0.9, 1.5, 1.1], pads=[0, 0, 1, 1, 0, 0, 1, 1], mix=mix)
    why = "A zero Pad was folded into a MaxPool, which differs if a border window is all negative."
    image = np.tile(-30 * w[:1].sum((2, 3), keepdims=True), (1, 1, 8, 8))
    return Pair(*both, why, {"image": image}, ["padded", "pool"])


def prelu_as_max_with_steep_slope() -> Pair:
    diff = """
        g (float[N,10] face) => (float[N,4] embedding)
        hidden = Gemm(face, w, b)
      - act = PRelu(hidden, slope)
      + leak = Mul(hidden, slope)
      + capped = Min(leak, zero)
      + act = Max(hidden, capped)
        embedding = MatMul(act, head)
    """
    slope, b = np.linspace(0.05, 0.4, 16), normal(2, 16, scale=0.3)
    slope[11], b[11] = 1.3, 3.0
    w, head = normal(1, 10, 16, scale=0.2), normal(3, 16, 4)
    both = _both(diff, w=w, b=b, slope=slope, zero=0.0, head=head)
    why = "PRelu became a Max, which is wrong when the one unit with a slope above 1 is negative."
    return Pair(*both, why, {"face": -30 * w[None, :, 11]}, ["act"])


def overlap_clamped_after_product() -> Pair:
    diff = """
        g (float[N,2] shift, float[N,2] log_size) => (float[N,1] overlap)
        step = Mul(shift, variance)
        growth = Mul(log_size, variance)
        bounded = Tanh(growth)
        size = Exp(bounded)
        low = Sub(step, size)
        high = Add(step, size)
        left = Max(low, anchor_low)
        right = Min(high, anchor_high)
        sides = Sub(right, left)
      - clamped = Relu(sides)
      - across, down = Split<axis=1, num_outputs=2>(clamped)
      - overlap = Mul(across, down)
      + across, down = Split<axis=1, num_outputs=2>(sides)
      + area = Mul(across, down)
      + overlap = Relu(area)
    """
    both = _both(diff, variance=0.2, anchor_low=[-1.0, -0.5], anchor_high=[1.0, 0.5])
    why = "The area is clamped instead of its sides, so boxes that are apart on both axes overlap."
    inputs = {"shift": _floats([14, -12]), "log_size": _floats([0, 0])}
    return Pair(*both, why, inputs, ["clamped", "across", "overlap"])


def mish_as_ratio_overflows() -> Pair:
    diff = """
        g (float[1,3,6,6] image) => (float[1,2,4,4] out)
        conv = Conv(image, w)
      - soft = Softplus(conv)
      - gate = Tanh(soft)
      + e = Exp(conv)
      + shifted = Add(e, two)
      + top = Mul(e, shifted)
      + bottom = Add(top, two)
      + gate = Div(top, bottom)
        act = Mul(conv, gate)
        out = Conv(act, mix)
    """
    both = _both(diff, w=normal(1, 4, 3, 3, 3, scale=0.15), two=2.0, mix=normal(2, 2, 4, 1, 1))
    why = "Mish is spelled as a ratio of exponentials, which is NaN on activations above 44."
    image = np.abs(normal(3, 1, 3, 6, 6, scale=100)).clip(0, 255)
    return Pair(*both, why, {"image": image}, ["soft", "gate"])


def lstm_cell_clip_lost() -> Pair:
    diff = """
        g (float[T,1,5] frames) => (float[1,1,3] words)
      - steps, state = LSTM<hidden_size=4, clip=5.0>(frames, w, r)
      + steps, state = LSTM<hidden_size=4>(frames, w, r)
        logits = MatMul(state, head)
        words = LogSoftmax(logits)
    """
    w, r = normal(1, 1, 16, 5, scale=0.2), normal(2, 1, 16, 4, scale=0.2)
    both = _both(diff, w=w, r=r, head=normal(3, 4, 3))
    why = "The LSTM lost its clip of 5, which bounds the gates' inputs on loud frames."
    return Pair(*both, why, {"frames": normal(4, 6, 1, 5, scale=30)}, ["steps"])


def small_coefficient_pruned() -> Pair:
    diff = """
        g (float[N,12] record) => (float[N,1] risk)
      - hidden = Gemm(record, w, b)
      + hidden = Gemm(record, pruned, b)
        act = Tanh(hidden)
        logit = MatMul(act, head)
        risk = Sigmoid(logit)
    """
    w, record = normal(1, 12, 6, scale=0.4), normal(4, 2, 12)
    w[7] *= 1e-8
    record[:, 7] = 2e8
    pruned = np.where(np.abs(w) < 1e-7, 0, w)
    both = _both(diff, w=w, pruned=pruned, b=normal(2, 6), head=normal(3, 6, 1))
    why = "Weights below 1e-7 were zeroed, although they belong to a column that counts bytes."
    return Pair(*both, why, {"record": record}, ["hidden"])


def cosine_guard_on_product_of_norms() -> Pair:
    diff = """
        g (float[N,8] enrolled, float[N,8] probe) => (float[N,1] similarity)
        a = MatMul(enrolled, w)
        b = MatMul(probe, w)
        product = Mul(a, b)
        dot = ReduceSum(product, last)
        norm_a = ReduceL2(a, last)
        norm_b = ReduceL2(b, last)
      - safe_a = Max(norm_a, eps)
      - safe_b = Max(norm_b, eps)
      - norms = Mul(safe_a, safe_b)
      + raw = Mul(norm_a, norm_b)
      + norms = Max(raw, eps)
        similarity = Div(dot, norms)
    """
    both = _both(diff, w=normal(1, 8, 6, scale=0.4), last=[1], eps=1e-8)
    why = "The floor of 1e-8 moved from each norm to their product, which two quiet clips reach."
    quiet = normal(2, 1, 8, scale=1e-5)
    return Pair(*both, why, {"enrolled": quiet, "probe": quiet}, ["safe_a", "safe_b", "norms"])


def decibel_floor_shared_by_batch() -> Pair:
    diff = """
        g (float[N,6,10] spectrum) => (float[N,6,4] decibels)
        power = Mul(spectrum, spectrum)
        mel = MatMul(power, bank)
        safe = Max(mel, tiny)
        log = Log(safe)
        level = Mul(log, ten_log_e)
      - peak = ReduceMax(level, axes)
      + peak = ReduceMax(level)
        floor = Sub(peak, top_db)
        decibels = Max(level, floor)
    """
    bank = np.abs(normal(1, 10, 4))
    both = _both(diff, bank=bank, tiny=1e-10, ten_log_e=4.3429448, axes=[1, 2], top_db=80.0)
    why = "The floor 80 dB under the peak spans the batch, so a loud clip lifts a quiet one."
    spectrum = normal(2, 2, 6, 10) * _floats(100, 1e-3)[:, None, None]
    return Pair(*both, why, {"spectrum": spectrum}, ["peak"])


def powers_merged_lose_sign() -> Pair:
    diff = """
        g (float[1,4,5,5] features) => (float[1,3,1,1] descriptor)
        conv = Conv(features, w, b)
        act = Elu(conv)
      - square = Pow(act, two)
      - cube = Pow(square, three_halves)
      + cube = Pow(act, three)
        descriptor = GlobalAveragePool(cube)
    """
    w = normal(1, 3, 4, 1, 1, scale=0.15)
    both = _both(diff, False, w=w, b=[1.5, 2.0, 1.7], two=2.0, three_halves=1.5, three=3.0)
    why = "Powers of 2 and 1.5 were merged into a cube, which keeps a negative activation's sign."
    return Pair(*both, why, {"features": normal(2, 1, 4, 5, 5, scale=10)}, ["square", "cube"])


def quantizer_range_made_symmetric() -> Pair:
    diff = """
        g (float[1,2,6,6] image) => (float[1,3,4,4] out)
        conv = Conv(image, w)
        steps = Div(conv, scale)
        nudged = Add(steps, half)
        rounded = Floor(nudged)
      - code = Clip(rounded, lowest, highest)
      + code = Clip(rounded, narrow, highest)
        restored = Mul(code, scale)
        out = LeakyRelu<alpha=0.1>(restored)
    """
    w = normal(1, 3, 2, 3, 3, scale=0.2)
    both = _both(diff, w=w, scale=0.0625, half=0.5, lowest=-128.0, narrow=-127.0, highest=127.0)
    why = "A simulated int8 activation saturates at -127 instead of -128."
    return Pair(*both, why, {"image": normal(2, 1, 2, 6, 6, scale=20)}, ["code"])


# Faults that show under cancellation.


def variance_in_one_pass() -> Pair:
    diff = """
        g (float[N,3,16] readings) => (float[N,3,16] normalized)
        mean = ReduceMean(readings, time)
        centred = Sub(readings, mean)
      - square = Mul(centred, centred)
      - variance = ReduceMean(square, time)
      + square = Mul(readings, readings)
      + moment = ReduceMean(square, time)
      + mean_square = Mul(mean, mean)
      + gap = Sub(moment, mean_square)
      + variance = Relu(gap)
        safe = Add(variance, eps)
        spread = Sqrt(safe)
        normalized = Div(centred, spread)
    """
    why = "The variance became E[x^2] - E[x]^2, which cancels on air pressures in pascals."
    inputs = {"readings": 101325 + normal(1, 1, 3, 16, scale=10)}
    return Pair(*_both(diff, time=[2], eps=1e-5), why, inputs, ["square", "variance"])


def moving_energy_from_running_sum() -> Pair:
    diff = """
        g (float[1,1,48] wave) => (float[1,1,45] loudness)
        power = Mul(wave, wave)
      - energy = Conv(power, window)
      + padded = Pad(power, pads)
      + total = CumSum(padded, axis)
      + late = Slice(total, four, end, axes)
      + early = Slice(total, start, minus_four, axes)
      + energy = Sub(late, early)
        safe = Add(energy, eps)
        loudness = Log(safe)
    """
    bounds: dict[str, Any] = {"start": [0], "four": [4], "minus_four": [-4], "end": [49]}
    window, pads = np.ones((1, 1, 4)), [0, 0, 1, 0, 0, 0]
    both = _both(diff, window=window, pads=pads, axis=2, axes=[2], eps=1e-8, **bounds)
    why = "A moving sum became a difference of running sums, which loses quiet after a loud burst."
    wave = normal(1, 1, 1, 48) * np.repeat(_floats(1, 3e-4), 24)
    return Pair(*both, why, {"wave": wave}, ["energy"])


def day_phase_computed_in_float() -> Pair:
    diff = """
        g (double[N,1] seconds) => (float[N,3] demand)
      - day = CastLike(day_length, seconds)
      - since_midnight = Mod<fmod=1>(seconds, day)
      - time = Cast<to=1>(since_midnight)
      + narrow = Cast<to=1>(seconds)
      + time = Mod<fmod=1>(narrow, day_length)
        phase = Div(time, day_length)
        hidden = Gemm(phase, w, b)
        demand = Tanh(hidden)
    """
    both = _both(diff, day_length=86400.0, w=normal(1, 1, 3, scale=3), b=normal(2, 3))
    why = "A Unix time is cast to float32 before its remainder by a day, which loses a minute."
    inputs = {"seconds": np.array([[1_700_006_460.0], [1_700_020_030.0]])}
    return Pair(*both, why, inputs, ["since_midnight", "time"])


# Faults that show at ties and exact thresholds.


def tree_leaf_split_made_strict() -> Pair:
    diff = """
        g (float[N,3] record) => (float[N,1] price)
        age, rooms, area = Split<axis=1, num_outputs=3>(record)
        is_new = LessOrEqual(age, age_cut)
        is_small = LessOrEqual(rooms, rooms_cut)
      - is_narrow = LessOrEqual(area, area_cut)
      + is_narrow = Less(area, area_cut)
        third = Where(is_narrow, leaf_a, leaf_b)
        second = Where(is_small, leaf_c, third)
        price = Where(is_new, leaf_d, second)
    """
    leaves: dict[str, Any] = {"leaf_a": 1.4, "leaf_b": 2.3, "leaf_c": 0.8, "leaf_d": 3.1}
    both = _both(diff, age_cut=12.5, rooms_cut=3.5, area_cut=86.0, **leaves)
    why = "A split on a tree's third level sends an area of exactly 86 to the other leaf."
    return Pair(*both, why, {"record": _floats([30, 4, 86])}, ["is_narrow", "third"])


def relu_dropped_before_argmax() -> Pair:
    diff = """
        g (float[1,3,4,4] features) => (int64[1,4,4] labels)
        logits = Conv(features, w, b)
      - evidence = Relu(logits)
      - labels = ArgMax<axis=1, keepdims=0>(evidence)
      + labels = ArgMax<axis=1, keepdims=0>(logits)
    """
    w = normal(1, 5, 3, 1, 1, scale=0.2)
    w[:, 0] = np.abs(w[:, 0]) + 0.05
    both = _both(diff, False, w=w, b=[0.8, 1.0, 1.2, 0.9, 1.1])
    why = "A Relu before an ArgMax was dropped, so an all-negative pixel is no longer class 0."
    features = normal(2, 1, 3, 4, 4)
    features[:, 0] = -40
    return Pair(*both, why, {"features": features}, ["evidence", "labels"])


def duration_ceiling_as_floor_plus_one() -> Pair:
    diff = """
        g (float[T,6] phonemes) => (int64[T,1] frame_ends)
        raw = Gemm(phonemes, w, b)
        duration = Clip(raw, shortest, longest)
      - whole = Ceil(duration)
      + below = Floor(duration)
      + whole = Add(below, one)
        frames = Cast<to=7>(whole)
        frame_ends = CumSum(frames, axis)
    """
    w = normal(1, 6, 1, scale=0.5)
    both = _both(diff, w=w, b=[7.3], shortest=0.5, longest=40.0, one=1.0, axis=0)
    why = "Ceil became Floor plus 1, which is one too many on a whole duration such as the cap."
    return Pair(*both, why, {"phonemes": 100 * w.T}, ["whole"])


def ctc_first_frame_follows_class_zero() -> Pair:
    diff = """
        g (float[T,8] frames) => (int64[T] tokens)
        logits = Gemm(frames, w, b)
        best = ArgMax<axis=1, keepdims=0>(logits)
      - padded = Pad(best, pads, none)
      + padded = Pad(best, pads)
        previous = Slice(padded, start, end)
        repeats = Equal(best, previous)
        tokens = Where(repeats, blank, best)
    """
    w, b = normal(1, 8, 29), normal(2, 29)
    w[:, 0] *= 3 / np.linalg.norm(w[:, 0])
    b[0] = -2
    both = _both(diff, w=w, b=b, pads=[1, 0], none=-1, start=[0], end=[-1], blank=28)
    why = "A Pad lost its value of -1, so class 0 in the first frame is removed as a repeat."
    return Pair(*both, why, {"frames": 3 * w.T[:3]}, ["padded"])


# Faults that show on certain integers.


def item_id_hashed_through_float() -> Pair:
    diff = """
        g (int64[N] item) => (float[N,3] scores)
      - bucket = Mod(item, buckets)
      + real = Cast<to=1>(item)
      + back = Cast<to=7>(real)
      + bucket = Mod(back, buckets)
        row = Gather(table, bucket)
        scores = MatMul(row, w)
    """
    both = _both(diff, buckets=97, table=normal(1, 97, 4), w=normal(2, 4, 3))
    why = "Item ids pass through float32, so those above 2^24 fall into another hash bucket."
    return Pair(*both, why, {"item": _ints(5, 20_000_001)}, ["bucket"])


def feature_cross_narrowed_to_int32() -> Pair:
    diff = """
        g (int32[N] user, int32[N] item) => (float[N] click)
      - wide_user = Cast<to=7>(user)
      - wide_item = Cast<to=7>(item)
      - spread = Mul(wide_user, prime)
      - cross = Add(spread, wide_item)
      + spread = Mul(user, narrow_prime)
      + narrow = Add(spread, item)
      + cross = Cast<to=7>(narrow)
        bucket = Mod(cross, buckets)
        logit = Gather(table, bucket)
        click = Sigmoid(logit)
    """
    both = _both(diff, prime=10007, narrow_prime=np.int32(10007), buckets=251, table=normal(1, 251))
    why = "A feature cross is computed in int32, which overflows for user ids above 214,000."
    inputs = {"user": np.array([350_000], np.int32), "item": np.array([12], np.int32)}
    return Pair(*both, why, inputs, ["wide_user", "wide_item", "spread", "cross"])


def subsampled_length_merged_wrongly() -> Pair:
    diff = """
        g (int64[N] samples) => (int64[N] frames)
        bounded = Max(samples, window)
        span = Sub(bounded, window)
      - hops = Div(span, hop)
      - spectra = Add(hops, one)
      - rounded_up = Add(spectra, three)
      - frames = Div(rounded_up, four)
      + rounded_up = Add(span, almost)
      + frames = Div(rounded_up, stride)
    """
    both = _both(diff, window=400, hop=160, one=1, three=3, four=4, almost=641, stride=640)
    why = "Two length formulas were merged with an offset that is wrong for one length in 640."
    return Pair(*both, why, {"samples": _ints(16399)}, ["hops", "spectra", "rounded_up", "frames"])


def unknown_category_bound_off_by_one() -> Pair:
    diff = """
        g (int64[N] city, int64[N] device) => (float[N,4] embedding)
        is_negative = Less(city, zero)
      - is_beyond = GreaterOrEqual(city, cities)
      + is_beyond = Greater(city, cities)
        is_unknown = Or(is_negative, is_beyond)
        known = Where(is_unknown, zero, city)
        kind = Mod(device, devices)
        shifted = Add(kind, cities)
        city_row = Gather(table, known)
        device_row = Gather(table, shifted)
        embedding = Add(city_row, device_row)
    """
    both = _both(diff, zero=0, cities=473, devices=7, table=normal(1, 480, 4))
    why = "City 473 is no longer unknown, and reads the first device's row of the shared table."
    inputs = {"city": _ints(473), "device": _ints(2)}
    return Pair(*both, why, inputs, ["is_beyond", "is_unknown", "known"])


def embedding_rows_merged_by_prefix() -> Pair:
    diff = """
        g (int64[N] product, float[N,8] user) => (float[N] score)
      - row = Gather(table, product)
      + slot = Gather(slots, product)
      + row = Gather(unique, slot)
        match = Mul(row, user)
        score = ReduceSum<keepdims=0>(match, last)
    """
    table = normal(1, 1500, 8)
    table[1200:1300] = table[100:200]
    table[1263, 4:] = normal(2, 4)
    _, first, slots = np.unique(table[:, :4], axis=0, return_index=True, return_inverse=True)
    both = _both(diff, table=table, unique=table[first], slots=slots.ravel(), last=[1])
    why = "Equal rows were found by their first four values, which merges row 1,263 with row 163."
    return Pair(*both, why, {"product": _ints(1263), "user": normal(3, 1, 8)}, ["row"])


# Faults that show on a mask pattern or on missing values.


def overlapping_masks_added() -> Pair:
    diff = """
        g (float[12,6] mel, bool[12,1] lost_frames, bool[6] lost_bands) => (float[12,4] out)
      - lost = Or(lost_frames, lost_bands)
      - weight = Cast<to=1>(lost)
      + by_frame = Cast<to=1>(lost_frames)
      + by_band = Cast<to=1>(lost_bands)
      + weight = Add(by_frame, by_band)
        keep = Sub(one, weight)
        masked = Mul(mel, keep)
        out = MatMul(masked, w)
    """
    why = "An Or of two masks became a sum, which negates a cell that both of them hide."
    frames, bands = np.arange(12)[:, None] == 3, np.arange(6) == 2
    inputs = {"mel": normal(2, 12, 6), "lost_frames": frames, "lost_bands": bands}
    return Pair(*_both(diff, one=1.0, w=normal(1, 6, 4)), why, inputs, ["lost", "weight"])


def history_max_masked_by_product() -> Pair:
    diff = """
        g (float[1,10,4] history, bool[1,9,1] seen) => (float[1,3] interest)
        valid = Concat<axis=1>(seen, current)
        mixed = MatMul(history, w)
        hidden = Add(mixed, b)
      - masked = Where(valid, hidden, lowest)
      + weight = Cast<to=1>(valid)
      + masked = Mul(hidden, weight)
        interest = ReduceMax<keepdims=0>(masked, time)
    """
    w = normal(1, 4, 3, scale=0.3)
    both = _both(diff, current=[[[True]]], w=w, b=[0.9, 1.1, 0.8], lowest=-1e30, time=[1])
    why = "Padding is zeroed before a maximum, so it wins when all real items are negative."
    inputs = {"history": np.tile(-20 * w[:, 0], (1, 10, 1)), "seen": np.zeros((1, 9, 1), bool)}
    return Pair(*both, why, inputs, ["masked"])


def imputation_blended_with_nan() -> Pair:
    diff = """
        g (float[N,5] record) => (float[N,2] classes)
        missing = IsNaN(record)
      - filled = Where(missing, medians, record)
      + weight = Cast<to=1>(missing)
      + keep = Sub(one, weight)
      + present = Mul(record, keep)
      + absent = Mul(medians, weight)
      + filled = Add(present, absent)
        logits = Gemm(filled, w, b)
        classes = Softmax(logits)
    """
    both = _both(diff, medians=normal(1, 5), one=1.0, w=normal(2, 5, 2), b=normal(3, 2))
    why = "The Where that fills missing values became a weighted sum, which keeps the NaN."
    return Pair(*both, why, {"record": _floats([1, np.nan, 0, 2, -1])}, ["filled"])


# Faults that show when an initializer is overridden.


def initial_state_dropped_as_zero() -> Pair:
    diff = """
        g (float[T,1,6] chunk, float[1,1,4] state) => (float[1,1,1] speech, float[1,1,4] next)
      - steps, next = GRU<hidden_size=4>(chunk, w, r, "", "", state)
      + steps, next = GRU<hidden_size=4>(chunk, w, r)
        logit = MatMul(next, head)
        speech = Sigmoid(logit)
    """
    w, r = normal(1, 1, 12, 6, scale=0.4), normal(2, 1, 12, 4, scale=0.4)
    both = _both(diff, w=w, r=r, head=normal(3, 4, 1), state=np.zeros((1, 1, 4)))
    why = "The GRU ignores its overridable initial state, since the default is zero."
    inputs = {"chunk": normal(4, 2, 1, 6), "state": normal(5, 1, 1, 4, scale=0.5)}
    return Pair(*both, why, inputs, ["steps"])


def score_threshold_frozen_for_count() -> Pair:
    diff = """
        g (float[K,6] anchors, float threshold) => (float[K,1] kept, int64[1,1] count)
        logits = MatMul(anchors, w)
        scores = Sigmoid(logits)
        passes = Greater(scores, threshold)
        kept = Where(passes, scores, zero)
      - flags = Cast<to=7>(passes)
      + counted = Greater(scores, default)
      + flags = Cast<to=7>(counted)
        count = ReduceSum(flags)
    """
    both = _both(diff, w=normal(1, 6, 1), threshold=0.25, default=0.25, zero=0.0)
    why = "Detections are counted against the default of a score threshold that can be overridden."
    inputs = {"anchors": normal(2, 20, 6), "threshold": np.array(0.7, np.float32)}
    return Pair(*both, why, inputs, ["passes", "flags"])


# Faults in what the file declares.


def audio_length_declared_fixed() -> Pair:
    diff = """
      - g (float[N,1,T] wave) => (float[N,4,1] embedding)
      + g (float[N,1,400] wave) => (float[N,4,1] embedding)
        conv = Conv<strides=[4], pads=[4,4]>(wave, w)
        act = Relu(conv)
        embedding = GlobalAveragePool(act)
    """
    why = "The clip's length is declared as the 400 samples that the export was traced with."
    return Pair(*_both(diff, w=normal(1, 4, 1, 9)), why, {"wave": normal(2, 1, 1, 64)}, [])


def category_input_declared_int32() -> Pair:
    diff = """
      - g (int64[N,3] categories) => (float[N,2] logits)
      + g (int32[N,3] categories) => (float[N,2] logits)
        rows = Gather(table, categories)
        flat = Flatten(rows)
        logits = MatMul(flat, w)
    """
    both = _both(diff, False, table=normal(1, 40, 4), w=normal(2, 12, 2))
    why = "The categories are declared as int32, so a caller's int64 array is refused."
    return Pair(*both, why, {"categories": _ints([1, 7, 39])}, [])


# Faults that show on any input, but are hard to place or hidden by big values.


def pixel_mean_folded_into_padded_conv() -> Pair:
    diff = """
        g (float[1,3,12,12] image) => (float[1,3] logits)
      - centred = Sub(image, mean)
      - stem = Conv<pads=[1,1,1,1]>(centred, w, b)
      + stem = Conv<pads=[1,1,1,1]>(image, w, folded)
        act = Relu(stem)
        deep = Conv<strides=[2,2]>(act, v)
        gated = HardSwish(deep)
        pool = GlobalAveragePool(gated)
        logits = Flatten(pool)
    """
    mean = _floats(0.485, 0.456, 0.406).reshape(1, 3, 1, 1)
    w, b, v = normal(1, 4, 3, 3, 3, scale=0.3), normal(2, 4), normal(3, 3, 4, 3, 3, scale=0.3)
    both = _both(diff, mean=mean, w=w, b=b, folded=b - (w * mean).sum((1, 2, 3)), v=v)
    why = "The pixel mean was folded into a padded convolution's bias, which is wrong on borders."
    return Pair(*both, why, {"image": normal(4, 1, 3, 12, 12)}, ["centred", "stem"])


def pool_moved_before_negative_gain() -> Pair:
    diff = """
        g (float[1,2,8,8] image) => (float[1,3,3,3] out)
        conv = Conv(image, w)
      - norm = BatchNormalization(conv, gain, bias, mean, variance)
      - pool = MaxPool<kernel_shape=[2,2], strides=[2,2]>(norm)
      + early = MaxPool<kernel_shape=[2,2], strides=[2,2]>(conv)
      + pool = BatchNormalization(early, gain, bias, mean, variance)
        act = Relu(pool)
        mixed = Conv(act, mix)
        out = Sigmoid(mixed)
    """
    gain, ones = np.linspace(0.6, 1.4, 12), np.ones(12)
    gain[7] = -0.02
    w, mix = normal(1, 12, 2, 3, 3, scale=0.3), normal(2, 3, 12, 1, 1, scale=0.3)
    both = _both(diff, w=w, gain=gain, bias=ones / 4, mean=normal(3, 12), variance=ones, mix=mix)
    why = "A MaxPool moved before a batch norm, one of whose twelve gains is slightly negative."
    return Pair(*both, why, {"image": normal(4, 1, 2, 8, 8)}, ["norm", "pool"])


def pixel_shuffle_order_under_bright_skip() -> Pair:
    diff = """
        g (float[1,2,4,4] image) => (float[1,2,8,8] levels)
        conv = Conv<pads=[1,1,1,1]>(image, w)
        act = Tanh(conv)
      - detail = DepthToSpace<blocksize=2, mode="CRD">(act)
      + detail = DepthToSpace<blocksize=2>(act)
        base = Resize(image, "", scales)
        spread = Mul(base, contrast)
        levels = Sum(spread, grey, detail)
    """
    w = normal(1, 8, 2, 3, 3, scale=0.2)
    both = _both(diff, w=w, scales=[1.0, 1.0, 2.0, 2.0], contrast=1024.0, grey=2048.0)
    why = "The pixel shuffle lost its CRD order, in a small residual under 12-bit pixel values."
    return Pair(*both, why, {"image": normal(2, 1, 2, 4, 4, scale=0.5)}, ["detail"])


def box_half_cell_lost_under_class_offset() -> Pair:
    diff = """
        g (float[16,6] cells, int64[16,1] label) => (float[16,2] centres)
        raw = MatMul(cells, w)
        unit = Sigmoid(raw)
        doubled = Mul(unit, two)
      - shift = Sub(doubled, half)
      - cell = Add(shift, grid)
      + cell = Add(doubled, grid)
        pixels = Mul(cell, stride)
        kind = Cast<to=1>(label)
        offset = Mul(kind, spacing)
        centres = Add(pixels, offset)
    """
    grid = np.indices((4, 4)).reshape(2, 16).T.astype(np.float32)
    both = _both(diff, w=normal(1, 6, 2), two=2.0, half=0.5, grid=grid, stride=8.0, spacing=7680.0)
    why = "Box centres lose their half-cell shift, beside offsets of 7,680 pixels for each class."
    inputs = {"cells": normal(2, 16, 6), "label": np.arange(16)[:, None]}
    return Pair(*both, why, inputs, ["shift", "cell"])


def second_excite_gate_has_default_slope() -> Pair:
    diff = """
        g (float[1,4,5,5] features) => (float[1,4,5,5] out)
        mean_a = GlobalAveragePool(features)
        excite_a = Conv(mean_a, wa)
        gate_a = HardSigmoid<alpha=0.16666667>(excite_a)
        block_a = Mul(features, gate_a)
        conv = Conv<group=4, pads=[1,1,1,1]>(block_a, depthwise)
        act = HardSwish(conv)
        mean_b = GlobalAveragePool(act)
        excite_b = Conv(mean_b, wb)
      - gate_b = HardSigmoid<alpha=0.16666667>(excite_b)
      + gate_b = HardSigmoid(excite_b)
        block_b = Mul(act, gate_b)
        projected = Conv(block_b, mix)
        out = Add(features, projected)
    """
    wa, wb, mix = normal(1, 3, 4, 4, 1, 1, scale=0.5)
    both = _both(diff, wa=wa, wb=wb, mix=mix, depthwise=normal(2, 4, 1, 3, 3, scale=0.4))
    why = "The second of two squeeze-and-excite gates has the default slope of 0.2, not 1/6."
    return Pair(*both, why, {"features": normal(3, 1, 4, 5, 5)}, ["gate_b"])


def vocoder_kernel_not_flipped() -> Pair:
    diff = """
        g (float[1,3,T] mel) => (float[1,1,?] wave)
        up = ConvTranspose<strides=[2], pads=[1,1]>(mel, wu)
        act = LeakyRelu<alpha=0.1>(up)
      - smooth = ConvTranspose<pads=[1,1]>(act, ws)
      + smooth = Conv<pads=[1,1]>(act, swapped)
        joined = Add(act, smooth)
        post = Conv<pads=[2,2]>(joined, wp)
        wave = Tanh(post)
    """
    ws = normal(1, 4, 4, 1, scale=0.3) * _floats(0.5, 1, 0.5) + normal(2, 4, 4, 3, scale=0.005)
    wu, wp = normal(3, 3, 4, 4, scale=0.4), normal(4, 1, 4, 5, scale=0.2)
    both = _both(diff, wu=wu, ws=ws, swapped=ws.transpose(1, 0, 2), wp=wp)
    why = "A ConvTranspose became a Conv without flipping its kernel, which is nearly symmetric."
    return Pair(*both, why, {"mel": normal(5, 1, 3, 6)}, ["smooth"])


def channel_shuffle_groups_swapped() -> Pair:
    diff = """
        g (float[1,6,4,4] features) => (float[1,6,4,4] out)
        first = Conv<group=2>(features, wa)
        act = Relu(first)
      - groups = Reshape(act, by_two)
      - turned = Transpose<perm=[0,2,1,3,4]>(groups)
      - shuffled = Reshape(turned, flat)
      + shuffled = Gather<axis=1>(act, order)
        second = Conv<group=2>(shuffled, wb)
        joined = Add(features, second)
        out = Relu(joined)
    """
    wa, wb = normal(1, 2, 6, 3, 1, 1, scale=0.5)
    order = np.arange(6).reshape(3, 2).T.ravel()
    both = _both(diff, wa=wa, wb=wb, by_two=[1, 2, 3, 4, 4], flat=[1, 6, 4, 4], order=order)
    why = "A channel shuffle became a Gather whose indices are the inverse permutation."
    return Pair(*both, why, {"features": normal(2, 1, 6, 4, 4)}, ["groups", "turned", "shuffled"])
