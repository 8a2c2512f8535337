"""Operators and attributes that ONNX's own tests leave out, against ONNX Runtime."""

import itertools
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

RANDOM = np.random.default_rng(0)
CASES = {}


def reals(*shape, low=-2, high=2):
    return RANDOM.uniform(low, high, shape).astype(np.float32)


def ints(*values, dtype=np.int64):
    return np.array(values, dtype)


def case(name, body, opset=21, *, saves=True, weights=None, **inputs):
    """The outputs are the values whose names start with y."""
    CASES[name] = (body, opset, saves, weights or {}, inputs)


for mode, padding, aligns in itertools.product(
    ["linear", "nearest", "cubic"], ["zeros", "border", "reflection"], [0, 1]
):
    options = f'mode="{mode}", padding_mode="{padding}", align_corners={aligns}'
    case(
        f"grid_{mode}_{padding}_{aligns}",
        f"y = GridSample<{options}>(x, g)",
        x=reals(2, 3, 4, 5),
        g=reals(2, 6, 3, 2, low=-3, high=3),
    )
for mode, ratio, centring in [
    ("avg", 0, "half_pixel"),
    ("avg", 2, "output_half_pixel"),
    ("max", 0, "half_pixel"),
]:
    options = f'mode="{mode}", sampling_ratio={ratio}, coordinate_transformation_mode="{centring}"'
    case(
        f"roi_align_{mode}_{ratio}",
        f"y = RoiAlign<{options}, output_height=2, output_width=3, spatial_scale=0.5>(x, r, i)",
        saves=ratio > 0,
        x=reals(2, 3, 8, 9),
        r=np.float32([[1, 2, 15, 11], [-7, -3, 4.5, 30], [3.2, 3.1, 3.9, 4.4]]),
        i=ints(1, 0, 1),
    )
case(
    "max_roi_pool",
    "y = MaxRoiPool<pooled_shape=[2,3], spatial_scale=0.5>(x, r)",
    x=reals(2, 3, 8, 9),
    r=np.float32([[1, 1, 2, 15, 11], [0, -7, -3, 5, 30], [1, 40, 40, 50, 50]]),
)
case(
    "max_pool_indices",
    "y, y1 = MaxPool<kernel_shape=[3,2], pads=[1,1,1,0], strides=[2,2], ceil_mode=1>(x)",
    x=np.round(reals(2, 3, 6, 7)),
)
case("lp_pool", "y = LpPool<kernel_shape=[3], p=3, strides=[2], pads=[1,0]>(x)", x=reals(2, 3, 9))
case("global_lp_pool", "y = GlobalLpPool(x)", x=reals(2, 3, 4, 5))
case("upsample", 'y = Upsample<mode="linear", scales=[1.0,1.0,2.0,1.5]>(x)', 7, x=reals(1, 2, 3, 4))
case("old_hardmax", "y = Hardmax<axis=1>(x)", 11, x=np.round(reals(2, 3, 4)))
case("old_top_k", "y, y1 = TopK<k=3, axis=0>(x)", 9, x=np.round(reals(6, 4)))
case("det", "y = Det(x)", x=np.concatenate([reals(3, 5, 5), np.zeros((1, 5, 5), np.float32)]))
case("zero_norm", "y = LpNormalization<p=1>(x)", x=np.float32([[0, 0], [1, -3]]))
case("large_log_sum_exp", "y = ReduceLogSumExp<axes=[1]>(x)", 13, x=reals(3, 4) * 500)
case(
    "stft",
    "y = STFT(x, hop, w)",
    weights={"hop": np.int64(3), "w": reals(8)},
    x=reals(2, 30, 1),
)
case("long_dft", "y = DFT(x, n)", weights={"n": np.int64(12)}, x=reals(2, 9, 2))
case(
    "scatter_rows",
    "e = Expand(i, s) y = ScatterElements(x, e, u)",
    weights={"s": ints(2, 3, 4)},
    x=reals(5, 3, 4),
    i=ints(4, -4).reshape(2, 1, 1),
    u=reals(2, 3, 4),
)
for sort in [0, 1]:
    case(
        f"unique_rows_{sort}",
        f"y, y1, y2, y3 = Unique<axis=1, sorted={sort}>(x)",
        saves=False,
        x=RANDOM.integers(0, 2, (2, 12, 1)),
    )
case("nothing_nonzero", "y = NonZero(x)", saves=False, x=np.zeros((2, 3), np.float32))
case(
    "many_boxes",
    "y = NonMaxSuppression(b, s, most, overlap, least)",
    saves=False,
    weights={"most": ints(20), "overlap": np.float32([0.2]), "least": np.float32([0.3])},
    b=reals(2, 60, 4),
    s=reals(2, 3, 60),
)

for layer, gates, options, more in [
    ("LSTM", 4, "clip=0.5", ""),
    ("LSTM", 4, "input_forget=1", ", c, p"),
    (
        "LSTM",
        4,
        'activations=["HardSigmoid","Softsign","Relu","Sigmoid","ScaledTanh","Tanh"], '
        "activation_alpha=[0.3,0.9], activation_beta=[0.4,0.7]",
        ", c",
    ),
    ("GRU", 3, "clip=0.7, linear_before_reset=1", ""),
    (
        "GRU",
        3,
        'activations=["Sigmoid","LeakyRelu","Sigmoid","Elu"], activation_alpha=[0.2,0.5]',
        "",
    ),
    ("RNN", 1, 'activations=["Relu","Tanh"], clip=1.5', ""),
]:
    outputs = "y, y1, y2" if layer == "LSTM" else "y, y1"
    case(
        f"{layer}_{options[:5]}",
        f'{outputs} = {layer}<hidden_size=3, direction="bidirectional", {options}>(x, '
        f"w, r, b, n, h{more})",
        weights={
            "w": reals(2, 3 * gates, 2),
            "r": reals(2, 3 * gates, 3),
            "b": reals(2, 6 * gates),
            "c": reals(2, 3, 3),
            "p": reals(2, 9),
        },
        x=reals(4, 3, 2),
        n=ints(4, 1, 3, dtype=np.int32),
        h=reals(2, 3, 3),
    )

HUGE = ints(0, 7, 2**63 - 1, 2**63, 2**63 + 12345, 2**64 - 1, dtype=np.uint64)
case(
    "u64",
    "y = Div(a, b) y1 = Mod(a, b) y2 = Max(a, b) y3 = Less(a, b) y4 = Mul(a, b) "
    "f = Cast<to=11>(a) y5 = Sqrt(f) y6 = Abs(a) y7 = Sign(a)",
    a=HUGE.reshape(-1, 1),
    b=HUGE[1:],
)
for dtype in [np.uint8, np.int8, np.uint32]:
    limits = np.iinfo(dtype)
    case(
        f"wrap_{dtype.__name__}",
        "s = Add(a, b) y = Div(s, b) y1 = Mul(a, a) y2 = BitwiseNot(a) y3 = Cast<to=5>(a)",
        a=RANDOM.integers(limits.min, limits.max, 40, dtype),
        b=RANDOM.integers(1, limits.max, 40, dtype),
    )
case(
    "shifts",
    'y = BitShift<direction="LEFT">(a, b) y1 = BitShift<direction="RIGHT">(a, b)',
    a=HUGE,
    b=ints(1, 63, 2, 63, 5, 0, dtype=np.uint64),
)
case("half_overflows", "y = Mul(x, x)", x=np.float16([255, 256, -300, 1e-3, 1e-4]))
case("half_rounds", "y = Cast<to=10>(x)", x=np.float32([2049, 2051, 65519, 65520, 3e-8, -0.0]))

CONV = {"w": reals(4, 3, 3, 3), "b": reals(4)}
for activation, parameters in [
    ("Relu", ""),
    ("LeakyRelu", "0.2"),
    ("Clip", "-0.5,1.0"),
    ("HardSigmoid", "0.3,0.4"),
]:
    options = f'activation="{activation}"' + (
        f", activation_params=[{parameters}]" if parameters else ""
    )
    case(
        f"fused_conv_{activation}",
        f"y = com.microsoft.FusedConv<{options}, pads=[1,1,1,1]>(x, w, b, z)",
        weights=CONV,
        x=reals(2, 3, 5, 5),
        z=reals(2, 4, 5, 5),
    )
case(
    "fused_gemm",
    'y = com.microsoft.FusedGemm<activation="LeakyRelu", activation_alpha=0.3, '
    "transB=1, beta=0.5>(x, w, b)",
    weights={"w": reals(4, 3), "b": reals(4)},
    x=reals(2, 3),
)
case(
    "fused_matmul",
    "y = com.microsoft.FusedMatMul<alpha=0.3, transA=1, transBatchA=1, transB=1>(a, b)",
    a=reals(4, 2, 3, 5),
    b=reals(2, 3, 6, 4),
)
case(
    "gelus",
    "y = com.microsoft.Gelu(x) y1 = com.microsoft.BiasGelu(x, b) y2 = com.microsoft.FastGelu(x, b) "
    "y3 = com.microsoft.QuickGelu(x) y4 = com.microsoft.QuickGelu<alpha=1.0>(x)",
    x=reals(3, 8),
    b=reals(8),
)
NORM = {"g": reals(8), "beta": reals(8), "b": reals(8)}
case(
    "skip_norms",
    'y, "", "", y1 = com.microsoft.SkipLayerNormalization(x, s, g, beta, b) '
    'y2, "", "", y3 = com.microsoft.SkipSimplifiedLayerNormalization(x, s, g, b) '
    "y4 = SimplifiedLayerNormalization<epsilon=0.1>(x, g)",
    weights=NORM,
    x=reals(2, 3, 8),
    s=reals(1, 3, 8),
)
case(
    "embed",
    "y, y1, y2 = com.microsoft.EmbedLayerNormalization(ids, kinds, words, places, "
    "types, g, beta, mask)",
    weights=NORM | {"words": reals(9, 8), "places": reals(6, 8), "types": reals(2, 8)},
    ids=np.int32([[1, 8, 3], [0, 2, 2]]),
    kinds=np.int32([[0, 1, 1], [0, 0, 1]]),
    mask=np.int32([[1, 1, 0], [0, 1, 0]]),
)
for name, mask in {
    "lengths": np.int32([5, 2]),
    "ends_and_starts": np.int32([5, 4, 1, 0]),
    "rows": np.int32([[0, 1, 0, 1, 1], [1, 1, 0, 0, 0]]),
    "matrices": RANDOM.integers(0, 2, (2, 3, 5), np.int32) | np.int32([1, 0, 0, 0, 0]),
}.items():
    for causal in [0, 1]:
        case(
            f"attention_{name}_{causal}",
            f"y, y1 = com.microsoft.Attention<num_heads=2, unidirectional={causal}>(x, "
            "w, b, m, past)",
            weights={"w": reals(6, 24) / 2, "b": reals(24)},
            x=reals(2, 3, 6),
            m=mask,
            past=reals(2, 2, 2, 2, 4),
        )
case(
    "attention_widths",
    "y = com.microsoft.Attention<num_heads=2, qkv_hidden_sizes=[4,4,6], scale=0.3>(x, "
    'w, b, "", "", e)',
    weights={"w": reals(6, 14), "b": reals(14)},
    x=reals(2, 3, 6),
    e=reals(1, 2, 3, 3),
)
case(
    "multi_head",
    "y, y1, y2 = com.microsoft.MultiHeadAttention<num_heads=2, unidirectional=1>(q, k, "
    "v, b, m, e, pk, pv)",
    weights={"b": reals(24)},
    **{name: reals(2, 3, 8) for name in "qkv"},
    **{name: reals(2, 2, 2, 4) for name in ["pk", "pv"]},
    m=np.int32([[1, 1, 0, 1, 1], [0, 1, 1, 1, 0]]),
    e=reals(2, 1, 3, 5),
)
case(
    "multi_head_cross",
    "y = com.microsoft.MultiHeadAttention<num_heads=2>(q, k, v, b)",
    weights={"b": reals(24)},
    q=reals(2, 3, 8),
    k=reals(2, 2, 5, 4),
    v=reals(2, 2, 5, 4),
)
case(
    "multi_head_more_keys",
    "y = com.microsoft.MultiHeadAttention<num_heads=2, unidirectional=1>(q, k, v)",
    q=reals(2, 3, 8),
    **{name: reals(2, 5, 8) for name in "kv"},
)
ANGLES = {"cos": reals(12, 8), "sin": reals(12, 8)}
for name, options, batch, new, room, total, lasts in [
    ("prompt", "", 2, 4, 0, 4, [3, 3]),
    ("padded_prompt", ", do_rotary=1", 2, 4, 6, 4, [3, 1]),
    ("step", ", do_rotary=1, rotary_interleaved=1", 2, 1, 5, 6, [5, 2]),
    ("window", ", local_window_size=2, softcap=1.5", 1, 3, 4, 7, [6]),
    ("smooth", ", smooth_softmax=1, scale=0.2", 1, 1, 8, 5, [4]),
]:
    case(
        f"group_query_{name}",
        # ONNX Runtime may leave anything in the padding of a prompt, even NaN.
        "a, y1, y2 = com.microsoft.GroupQueryAttention<num_heads=4, "
        f"kv_num_heads=2{options}>(q, k, v, pk, pv, n, "
        f"total{', cos, sin' if 'rotary' in options else ''}) y = Where(real, a, zero)",
        weights=ANGLES
        | {"total": np.int32(total), "zero": np.float32(0)}
        | {"real": (np.arange(new) <= np.c_[lasts])[..., None]},
        q=reals(batch, new, 64),
        **{name: reals(batch, new, 32) for name in "kv"},
        **{name: reals(batch, 2, room, 16) for name in ["pk", "pv"]},
        n=np.int32(lasts),
    )
case(
    "group_query_packed",
    'y, y1, y2 = com.microsoft.GroupQueryAttention<num_heads=4, kv_num_heads=2>(q, "", '
    '"", "", "", n, total)',
    weights={"total": np.int32(3)},
    q=reals(2, 3, 64),
    n=np.int32([2, 2]),
)
case(
    "rotary_start",
    "y = com.microsoft.RotaryEmbedding(x, p, cos, sin)",
    weights=ANGLES,
    x=reals(2, 3, 32),
    p=ints(4),
)
case(
    "rotary_part",
    "y = com.microsoft.RotaryEmbedding<interleaved=1, num_heads=2, "
    "rotary_embedding_dim=16>(x, p, cos, sin)",
    weights=ANGLES,
    x=reals(2, 2, 3, 20),
    p=ints([4, 0, 9], [1, 2, 3]),
)


def codes(*shape, dtype=np.uint8, most=255):
    return RANDOM.integers(0, most + 1, shape).astype(dtype)


STEPS = {"s": np.float32(0.0213), "z": np.uint8(117), "t": np.float32(0.0371), "u": np.uint8(90)}
for operator, options, operands in [
    ("Add", "", "a, s, z, b, t, u, t, z"),
    ("Mul", "", "a, s, z, b, t, u, t, z"),
    ("Sigmoid", "", "a, s, z, s, u"),
    ("LeakyRelu", "<alpha=0.3>", "a, s, z, t, u"),
    ("GlobalAveragePool", "<channels_last=1>", "a, s, z, t, u"),
    ("AveragePool", "<kernel_shape=[3,2]>", "a, s, z, t, u"),
    ("Concat", "<axis=1>", "t, z, a, s, z, b, t, u"),
]:
    body = f"y = com.microsoft.QLinear{operator}{options}({operands})"
    case(f"qlinear_{operator}", body, weights=STEPS, a=codes(2, 3, 4, 5), b=codes(2, 3, 4, 5))
MATRIX = STEPS | {
    "w": codes(6, 4),
    "ws": reals(4, low=0.001, high=0.002),
    "wz": codes(4),
    "b": reals(4),
}
case(
    "quantized_products",
    "y = com.microsoft.QGemm<alpha=0.5>(a, s, z, w, ws, wz, c) "
    "y1 = com.microsoft.QGemm(a, s, z, w, ws, wz, c, t, u) "
    "y2 = com.microsoft.MatMulIntegerToFloat(a, w, s, ws, z, wz, b) "
    "y3 = com.microsoft.DynamicQuantizeMatMul(x, w, ws, wz, b) "
    "y4 = com.microsoft.MatMulIntegerToFloat(a, w, s, rows, z) "
    "y5 = com.microsoft.MatMulIntegerToFloat(a, w, ws, s, z)",
    weights=MATRIX | {"c": np.int32([900, -4000, 7, 0]), "rows": np.float32([[1], [2], [0.5]])},
    a=codes(3, 6),
    x=reals(3, 6),
)
for bits, zeros in [(4, None), (4, codes(5, 2)), (4, reals(5, 3) + 8), (8, codes(5, 3)), (2, None)]:
    case(
        f"n_bits_{bits}_{zeros is not None and zeros.dtype}",
        f"y = com.microsoft.MatMulNBits<K=40, N=5, bits={bits}, block_size=16>(x, w, "
        f"s{'' if zeros is None else ', z'})",
        weights={"w": codes(5, 3, 2 * bits), "s": reals(5, 3) / 2**bits}
        | ({} if zeros is None else {"z": zeros}),
        x=reals(2, 40),
    )

# The blocks are even in number, since ONNX Runtime 1.26 misreads the zero points otherwise.
for bits, has_zeros in [(4, False), (4, True), (8, False)]:
    case(
        f"gather_blocks_{bits}_{has_zeros}",
        f"y = com.microsoft.GatherBlockQuantized<bits={bits}, block_size=16, quantize_axis=1>"
        f"(w, i, s{', z' if has_zeros else ''})",
        weights={"w": codes(7, 8 * bits), "s": reals(7, 4) / 2**bits}
        | ({"z": codes(7, 2)} if has_zeros else {}),
        i=ints([6, 0], [-2, 3]),
    )
case(
    "group_query_bias",
    "y, y1, y2 = com.microsoft.GroupQueryAttention<num_heads=4, kv_num_heads=2>(q, k, v, pk, pv, "
    'n, total, "", "", "", bias)',
    weights={"total": np.int32(6)},
    q=reals(2, 1, 64),
    **{name: reals(2, 1, 32) for name in "kv"},
    **{name: reals(2, 2, 5, 16) for name in ["pk", "pv"]},
    n=np.int32([5, 2]),
    bias=reals(2, 1, 1, 6),
)


def run_in_onnxruntime(path, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, inputs), strict=True))


def assert_same(got, expected):
    for name, wanted in expected.items():
        assert (got[name].dtype, got[name].shape) == (wanted.dtype, wanted.shape), name
        if wanted.dtype in (np.float32, np.float64):
            np.testing.assert_allclose(got[name], wanted, rtol=2e-5, atol=2e-5, err_msg=name)
        else:
            np.testing.assert_array_equal(got[name], wanted, err_msg=name)


@pytest.mark.parametrize("name", CASES)
def test_we_compute_what_onnx_runtime_does(shell, name):
    body, opset, saves, weights, inputs = CASES[name]
    model = shell.save("model.onnx", "() => ()", body, opset, **weights)
    for key, value in inputs.items():
        element_type = onnx.helper.np_dtype_to_tensor_dtype(value.dtype)
        model.graph.input.append(onnx.helper.make_tensor_value_info(key, element_type, value.shape))
    for output in (o for node in model.graph.node for o in node.output if o.startswith("y")):
        model.graph.output.add(name=output)
    onnx.save(model, "model.onnx")
    np.savez("inputs.npz", **inputs)
    expected = run_in_onnxruntime("model.onnx", inputs)

    shell.expect(0, "run model.onnx --inputs inputs.npz --outputs out --no-fallback")
    assert_same({path.stem: np.load(path) for path in Path("out").glob("*.npy")}, expected)
    if saves:
        assert shell.run("rewrite model.onnx --inputs inputs.npz -o saved.onnx").returncode == 0
        assert_same(run_in_onnxruntime("saved.onnx", inputs), expected)


def test_a_query_that_sees_no_key_gives_zeros_and_nan_is_kept(shell):
    ports = "(float[1,1,3,2] q, bool[3,3] mask) => (float[1,1,3,2] y)"
    shell.save(
        "model.onnx", ports, "y = Attention(q, k, k, mask)", 23, k=np.ones((1, 1, 3, 2), np.float32)
    )
    q = np.float32([[[[1, 2], [3, 4], [np.nan, 5]]]])
    np.savez("inputs.npz", q=q, mask=np.tri(3, k=-1, dtype=bool))
    shell.expect(0, "run model.onnx --inputs inputs.npz --outputs .")
    np.testing.assert_array_equal(np.load("y.npy")[0, 0], [[0, 0], [1, 1], [np.nan, np.nan]])


@pytest.mark.parametrize("rank", [3, 4])
@pytest.mark.parametrize("side", [0, 1])
def test_a_product_reads_every_transposed_view(shell, monkeypatch, rank, side):
    # Otherwise one view's primitive serves all that differ only in axes of extent 1.
    monkeypatch.setenv("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "0")
    inputs, nodes, outputs = [], [], []
    for ones in itertools.product([False, True], repeat=rank):
        shape = [1 if one else size for one, size in zip(ones, [2, 3, 6, 5][-rank:], strict=True)]
        for order in itertools.permutations(range(rank)):
            n = len(nodes)
            stored = [shape[order.index(axis)] for axis in range(rank)]
            other = [shape[-1], 4] if side == 0 else [1 + n % 2, shape[-2]]
            inputs.append(f"float{stored} x{n}, float{[1] * (rank - 2) + other} w{n}")
            factors = ", ".join([f"t{n}", f"w{n}"][:: 1 - 2 * side])
            nodes.append(f"t{n} = Transpose<perm={list(order)}>(x{n}) y{n} = MatMul({factors})")
            outputs.append(f"float[{','.join('?' * rank)}] y{n}")
    shell.save("m.onnx", f"({', '.join(inputs)}) => ({', '.join(outputs)})", " ".join(nodes))
    shell.expect(0, "check m.onnx --search 0")
