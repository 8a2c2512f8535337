"""Correct rewrites of vision, audio, detection, tabular and recommender models."""

import numpy as np

from benchmarks.faults.pair import Pair, normal
from benchmarks.faults.vision_audio_faults import _both, _floats, _ints


def zero_pad_folded_into_pool_after_relu() -> Pair:
    diff = """
        g (float[N,3,H,W] image) => (float[N,4,?,?] pool)
        conv = Conv<pads=[1,1,1,1]>(image, w, b)
      - act = Relu(conv)
      - padded = Pad(act, pads)
      - pool = MaxPool<kernel_shape=[3,3], strides=[2,2]>(padded)
      + early = MaxPool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]>(conv)
      + pool = Relu(early)
    """
    w = normal(1, 4, 3, 3, 3, scale=0.1)
    both = _both(diff, w=w, b=normal(2, 4), pads=[0, 0, 1, 1, 0, 0, 1, 1])
    why = "A zero Pad was folded into a MaxPool, and the Relu that makes this safe now follows it."
    return Pair(*both, why, {"image": normal(3, 2, 3, 7, 8, scale=20)})


def ceil_mode_as_trailing_pad() -> Pair:
    diff = """
        g (float[N,2,H,W] image) => (float[N,3,1,1] pooled)
        conv = Conv(image, w)
        act = Tanh(conv)
      - pool = MaxPool<kernel_shape=[2,2], strides=[2,2], ceil_mode=1>(act)
      + pool = MaxPool<kernel_shape=[2,2], strides=[2,2], pads=[0,0,1,1]>(act)
        pooled = GlobalAveragePool(pool)
    """
    why = "A pool's ceil_mode became one row and one column of padding at the end."
    return Pair(*_both(diff, w=normal(1, 3, 2, 1, 1)), why, {"image": normal(2, 1, 2, 7, 6)})


def pyramid_pools_chained() -> Pair:
    diff = """
        g (float[1,2,H,W] features) => (float[1,8,H,W] pyramid)
        small = MaxPool<kernel_shape=[5,5], pads=[2,2,2,2]>(features)
      - medium = MaxPool<kernel_shape=[9,9], pads=[4,4,4,4]>(features)
      - large = MaxPool<kernel_shape=[13,13], pads=[6,6,6,6]>(features)
      + medium = MaxPool<kernel_shape=[5,5], pads=[2,2,2,2]>(small)
      + large = MaxPool<kernel_shape=[5,5], pads=[2,2,2,2]>(medium)
        pyramid = Concat<axis=1>(features, small, medium, large)
    """
    why = "Maximum pools of 9 and 13 became a chain of pools of 5."
    return Pair(*_both(diff, False), why, {"features": normal(1, 1, 2, 15, 10)})


def three_branches_merged_into_one_conv() -> Pair:
    diff = """
        g (float[N,4,H,W] features) => (float[N,4,H,W] out)
        act = Clip(features, zero, six)
      - wide = Conv<pads=[1,1,1,1]>(act, w)
      - point = Conv(act, v)
      - skip = BatchNormalization(act, gain, bias, mean, variance)
      - joined = Sum(wide, point, skip)
      + joined = Conv<pads=[1,1,1,1]>(act, merged, shift)
        out = Relu(joined)
    """
    w, v = normal(1, 4, 4, 3, 3, scale=0.2), normal(2, 4, 4, 1, 1, scale=0.3)
    gain, bias, mean = normal(3, 3, 4)
    variance = _floats(0.5, 1, 2, 0.8)
    factor, merged = gain / np.sqrt(variance + 1e-5), w.copy()
    merged[:, :, 1, 1] += v[:, :, 0, 0] + np.diag(factor)
    stats = {"gain": gain, "bias": bias, "mean": mean, "variance": variance}
    shift = bias - mean * factor
    both = _both(diff, zero=0.0, six=6.0, w=w, v=v, merged=merged, shift=shift, **stats)
    why = "A 3x3 branch, a 1x1 branch and a normalised skip were merged into one convolution."
    return Pair(*both, why, {"features": normal(4, 1, 4, 5, 6, scale=3)})


def pixel_shuffle_order_moved_into_weights() -> Pair:
    diff = """
        g (float[1,2,H,W] image) => (float[1,2,?,?] large)
      - conv = Conv<pads=[1,1,1,1]>(image, w)
      + conv = Conv<pads=[1,1,1,1]>(image, reordered)
        act = Relu(conv)
      - large = DepthToSpace<blocksize=2, mode="CRD">(act)
      + large = DepthToSpace<blocksize=2, mode="DCR">(act)
    """
    w = normal(1, 8, 2, 3, 3, scale=0.2)
    both = _both(diff, w=w, reordered=w[np.arange(8).reshape(2, 4).T.ravel()])
    why = "The pixel shuffle changed from CRD to DCR, and the filters were reordered to match."
    return Pair(*both, why, {"image": normal(2, 1, 2, 3, 5)})


def pointwise_conv_moved_before_upsampling() -> Pair:
    diff = """
        g (float[1,4,H,W] features) => (float[1,2,?,?] mask)
        act = Tanh(features)
      - large = Resize<mode="linear">(act, "", scales)
      - logits = Conv(large, w, b)
      + small = Conv(act, w, b)
      + logits = Resize<mode="linear">(small, "", scales)
        mask = Sigmoid(logits)
    """
    both = _both(diff, scales=[1.0, 1.0, 2.0, 2.0], w=normal(1, 2, 4, 1, 1), b=normal(2, 2))
    why = "A 1x1 convolution with a bias moved before a bilinear Resize, whose weights sum to 1."
    return Pair(*both, why, {"features": normal(3, 1, 4, 3, 5)})


def pixel_mean_folded_with_mean_padding() -> Pair:
    diff = """
        g (float[N,3,H,W] image) => (float[N,4,H,W] out)
        pixels = Clip(image, zero, one)
      - centred = Sub(pixels, half)
      - stem = Conv<pads=[1,1,1,1]>(centred, w, b)
      + padded = Pad(pixels, pads, half)
      + stem = Conv(padded, w, folded)
        out = HardSwish(stem)
    """
    w, b, pads = normal(1, 4, 3, 3, 3, scale=0.3), normal(2, 4), [0, 0, 1, 1, 0, 0, 1, 1]
    folded = b - w.sum((1, 2, 3)) / 2
    both = _both(diff, zero=0.0, one=1.0, half=0.5, w=w, b=b, pads=pads, folded=folded)
    why = "The pixel mean was folded into the bias, and the image is padded with that mean."
    return Pair(*both, why, {"image": normal(3, 1, 3, 5, 6)})


def transposed_conv_as_flipped_conv() -> Pair:
    diff = """
        g (float[1,3,T] mel) => (float[1,2,T] wave)
        act = Tanh(mel)
      - smooth = ConvTranspose<pads=[3,1]>(act, w)
      + smooth = Conv<pads=[1,3]>(act, flipped)
        wave = LeakyRelu<alpha=0.1>(smooth)
    """
    w = normal(1, 3, 2, 5, scale=0.3)
    both = _both(diff, w=w, flipped=w.transpose(1, 0, 2)[:, :, ::-1])
    why = "A ConvTranspose of stride 1 became a Conv with a flipped kernel and complementary pads."
    return Pair(*both, why, {"mel": normal(2, 1, 3, 9)})


def reverse_gru_as_forward_on_flipped_time() -> Pair:
    diff = """
        g (float[T,1,5] frames) => (float[T,1,1,4] steps)
        act = Tanh(frames)
      - steps = GRU<hidden_size=4, direction="reverse">(act, w, r)
      + flipped = Slice(act, back, before_first, time, back)
      + forward = GRU<hidden_size=4>(flipped, w, r)
      + steps = Slice(forward, back, before_first, time, back)
    """
    w, r = normal(1, 1, 12, 5, scale=0.4), normal(2, 1, 12, 4, scale=0.3)
    both = _both(diff, w=w, r=r, back=[-1], before_first=[-(2**62)], time=[0])
    why = "A reverse GRU became a forward one between two reversals of time."
    return Pair(*both, why, {"frames": normal(3, 7, 1, 5)})


def pre_emphasis_as_conv_on_pcm() -> Pair:
    diff = """
        g (int32[1,1,T] pcm) => (float[1,1,T] emphasized)
        real = Cast<to=1>(pcm)
      - wave = Div(real, full_scale)
      - padded = Pad(wave, pads)
      - previous = Slice(padded, start, end, time)
      - damped = Mul(previous, factor)
      - emphasized = Sub(wave, damped)
      + emphasized = Conv<pads=[1,0]>(real, taps)
    """
    pads, taps = [0, 0, 1, 0, 0, 0], _floats([[-0.97, 1]]) / 32768
    both = _both(
        diff, full_scale=32768.0, pads=pads, start=[0], end=[-1], time=[2], factor=0.97, taps=taps
    )
    why = "The scaling of PCM samples and a pre-emphasis filter became one two-tap convolution."
    return Pair(*both, why, {"pcm": normal(1, 1, 1, 32, scale=8000).astype(np.int32)})


def decibel_floor_moved_after_log() -> Pair:
    diff = """
        g (float[T,8] spectrum) => (float[T,8] decibels)
        magnitude = Abs(spectrum)
      - safe = Max(magnitude, tiny)
      - log = Log(safe)
      - digits = Div(log, log_ten)
      - decibels = Mul(digits, twenty)
      + log = Log(magnitude)
      + level = Mul(log, factor)
      + decibels = Max(level, floor)
    """
    both = _both(diff, tiny=1e-5, log_ten=np.log(10), twenty=20.0, factor=8.68588964, floor=-100.0)
    why = "A floor of 1e-5 before the logarithm became one of -100 dB, which also absorbs log(0)."
    return Pair(*both, why, {"spectrum": _floats([0, 1e-7, 1e-5, -1e-3, 0.5, 1, -30, 1e9])})


def frame_padding_by_negated_remainder() -> Pair:
    diff = """
        g (float[1,T] wave) => (float[?,16] frames)
        length = Shape<start=1>(wave)
      - rest = Mod(length, hop)
      - gap = Sub(hop, rest)
      + gap = Neg(length)
        extra = Mod(gap, hop)
        pads = Concat<axis=0>(front, extra)
        padded = Pad(wave, pads)
        frames = Reshape(padded, target)
    """
    both = _both(diff, False, hop=[16], front=[0, 0, 0], target=[-1, 16])
    why = "The padding (hop - n % hop) % hop became -n % hop, which has the divisor's sign."
    return Pair(*both, why, {"wave": normal(1, 1, 37)})


def subsampled_lengths_merged() -> Pair:
    diff = """
        g (int32[N] samples) => (int64[N] frames)
        wide = Cast<to=7>(samples)
        bounded = Max(wide, window)
      - span = Sub(bounded, window)
      - hops = Div(span, hop)
      - spectra = Add(hops, one)
      - rounded_up = Add(spectra, three)
      - frames = Div(rounded_up, four)
      + shifted = Add(bounded, offset)
      + frames = Div(shifted, stride)
    """
    both = _both(diff, window=400, hop=160, one=1, three=3, four=4, offset=240, stride=640)
    why = "Two length formulas were merged into one division, whose dividend is always positive."
    return Pair(*both, why, {"samples": np.array([-5, 0, 1039, 1040, 2**31 - 1], np.int32)})


def best_class_found_before_sigmoid() -> Pair:
    diff = """
        g (float[K,6] anchors) => (float[K,1] confidence)
        logits = Gemm(anchors, w, b)
      - scores = Sigmoid(logits)
      - best = ReduceMax(scores, classes)
      - confidence = Clip(best, zero, one)
      + best = ReduceMax(logits, classes)
      + confidence = Sigmoid(best)
    """
    w = normal(1, 6, 5, scale=0.15)
    both = _both(diff, w=w, b=normal(2, 5), classes=[1], zero=0.0, one=1.0)
    why = "The maximum over classes moved before the Sigmoid, and a Clip to [0, 1] was dropped."
    return Pair(*both, why, {"anchors": normal(3, 9, 6, scale=10)})


def union_guard_dropped_for_anchor_area() -> Pair:
    diff = """
        g (float[K,2] log_size) => (float[K,1] iou)
        bounded = Clip(log_size, low, high)
        size = Exp(bounded)
        width, height = Split<axis=1, num_outputs=2>(size)
        area = Mul(width, height)
        common = Min(size, anchor)
        across, down = Split<axis=1, num_outputs=2>(common)
        overlap = Mul(across, down)
        total = Add(area, anchor_area)
        union = Sub(total, overlap)
      - safe = Max(union, eps)
      - iou = Div(overlap, safe)
      + iou = Div(overlap, union)
    """
    both = _both(diff, low=-4.0, high=4.0, anchor=[2.0, 3.0], anchor_area=6.0, eps=1e-6)
    why = "The floor under a union was dropped, since the union is never below the anchor's area."
    return Pair(*both, why, {"log_size": normal(1, 12, 2, scale=4)})


def overlap_side_clamped_by_bounds() -> Pair:
    diff = """
        g (float[K,2] low, float[K,2] high) => (float[K,2] visible)
      - left = Max(low, zero)
      - right = Min(high, edge)
      + left = Clip(low, zero, edge)
      + right = Clip(high, zero, edge)
        sides = Sub(right, left)
      - visible = Relu(sides)
      + visible = Max(sides, zero)
    """
    why = "Both corners of a box are clipped on both sides, which the clamp on its size hides."
    inputs = {"low": normal(1, 20, 2, scale=600), "high": normal(2, 20, 2, scale=600)}
    return Pair(*_both(diff, False, zero=0.0, edge=640.0), why, inputs)


def tree_splits_use_next_float() -> Pair:
    diff = """
        g (float[N,2] record) => (float[N,1] price)
        age, area = Split<axis=1, num_outputs=2>(record)
      - is_new = LessOrEqual(age, age_cut)
      - is_narrow = LessOrEqual(area, area_cut)
      + is_new = Less(age, age_next)
      + is_narrow = Less(area, area_next)
        second = Where(is_narrow, leaf_a, leaf_b)
        price = Where(is_new, leaf_c, second)
    """
    age, area = np.nextafter(_floats(12.5, 86), np.float32(np.inf))
    leaves = {"leaf_a": _floats(1.4), "leaf_b": _floats(2.3), "leaf_c": _floats(3.1)}
    both = _both(diff, age_cut=12.5, area_cut=86.0, age_next=age, area_next=area, **leaves)
    why = "Each x <= t of a tree became x < u, where u is the next float32 above t."
    return Pair(*both, why, {"record": _floats([12.5, 86], [age, 86], [age, area])})


def missing_test_by_self_comparison() -> Pair:
    diff = """
        g (float[N,4] record) => (float[N,4] scaled, float[N,4] flags)
      - missing = IsNaN(record)
      - filled = Where(missing, medians, record)
      - scaled = Sub(filled, medians)
      + present = Equal(record, record)
      + missing = Not(present)
      + centred = Sub(record, medians)
      + scaled = Where(present, centred, zero)
        flags = Cast<to=1>(missing)
    """
    why = "Missing values are found by x == x and zeroed after centring, instead of filled before."
    inputs = {"record": _floats([1, np.nan, 0, -7], [np.nan, 2, 1e30, 0])}
    return Pair(*_both(diff, medians=normal(1, 4), zero=0.0), why, inputs)


def hashed_tables_merged_and_projected() -> Pair:
    diff = """
        g (int64[N] user, int64[N] item) => (float[N,3] hidden)
        user_slot = Mod(user, users)
        item_slot = Mod(item, items)
      - user_row = Gather(user_table, user_slot)
      - item_row = Gather(item_table, item_slot)
      - joined = Concat<axis=1>(user_row, item_row)
      - mixed = MatMul(joined, w)
      + from_end = Sub(item_slot, items)
      + user_row = Gather(merged, user_slot)
      + item_row = Gather(merged, from_end)
      + mixed = Add(user_row, item_row)
        hidden = Relu(mixed)
    """
    a, b, w = normal(1, 53, 4), normal(2, 31, 4), normal(3, 8, 3, scale=0.4)
    merged = np.concatenate([a @ w[:4], b @ w[4:]])
    both = _both(diff, users=53, items=31, user_table=a, item_table=b, w=w, merged=merged)
    why = "Two hashed tables were projected and stacked, and items index the result from its end."
    return Pair(*both, why, {"user": _ints(0, -9, 2**40), "item": _ints(30, -1, 31)})


def feature_cross_reduced_before_narrowing() -> Pair:
    diff = """
        g (int32[N] user, int32[N] item) => (float[N] logit)
      - wide_user = Cast<to=7>(user)
      - wide_item = Cast<to=7>(item)
      - spread = Mul(wide_user, prime)
      - cross = Add(spread, wide_item)
      - bucket = Mod(cross, buckets)
      + small_user = Mod(user, narrow)
      + small_item = Mod(item, narrow)
      + spread = Mul(small_user, residue)
      + cross = Add(spread, small_item)
      + bucket = Mod(cross, narrow)
        logit = Gather(table, bucket)
    """
    narrow, residue, table = np.int32(251), np.int32(10007 % 251), normal(1, 251)
    both = _both(diff, prime=10007, buckets=251, narrow=narrow, residue=residue, table=table)
    why = "A feature cross is computed in int32 on remainders, which are too small to overflow."
    ids = np.array([0, -7, 350_000, 2**31 - 1, -(2**31)], np.int32)
    return Pair(*both, why, {"user": ids, "item": np.roll(ids, 1)})


def history_max_masked_by_product_after_relu() -> Pair:
    diff = """
        g (float[N,6,4] history, bool[N,6,1] seen) => (float[N,3] interest)
        bounded = Tanh(history)
        hidden = MatMul(bounded, w)
      - masked = Where(seen, hidden, lowest)
      - best = ReduceMax<keepdims=0>(masked, time)
      - interest = Relu(best)
      + act = Relu(hidden)
      + weight = Cast<to=1>(seen)
      + masked = Mul(act, weight)
      + interest = ReduceMax<keepdims=0>(masked, time)
    """
    both = _both(diff, w=normal(1, 4, 3), lowest=-1e9, time=[1])
    why = "Padding is zeroed instead of set to -1e9, which the Relu on the maximum makes the same."
    seen = np.arange(6)[None, :, None] < _ints(0, 1, 6)[:, None, None]
    return Pair(*both, why, {"history": normal(2, 3, 6, 4), "seen": seen})


def overridable_slope_spelled_with_where() -> Pair:
    diff = """
        g (float[N,3,4,4] image, float[4,1,1] slope) => (float[N,4,2,2] act)
      - rgb = Gather<axis=1>(image, order)
      - pixels = Tanh(rgb)
      - conv = Conv(pixels, w)
      - act = PRelu(conv, slope)
      + pixels = Tanh(image)
      + conv = Conv(pixels, bgr)
      + is_positive = Greater(conv, zero)
      + leak = Mul(conv, slope)
      + act = Where(is_positive, conv, leak)
    """
    w, slope = normal(1, 4, 3, 3, 3, scale=0.3), np.full((4, 1, 1), 0.25)
    both = _both(diff, order=[2, 1, 0], w=w, bgr=w[:, ::-1], slope=slope, zero=0.0)
    why = "A channel swap moved into the filters, and PRelu became a Where that fits any slope."
    return Pair(*both, why, {"image": normal(2, 1, 3, 4, 4), "slope": normal(3, 4, 1, 1, scale=2)})
