"""One small language model with seeded weights, in the forms that exporters give it."""

from typing import Any

import numpy as np
import onnx

VOCABULARY = 50
_LAYERS = 2
_WIDTH = 64
_CONTEXT = 1100

# Positions are an input, and the mask is spelled out. Heads are 16 wide, and two share their keys.
_SPELLED_START = """
    length = Shape<start=1, end=2>(input_ids)
    total = Shape<start=1, end=2>(attention_mask)
    before = Sub(total, length)
    last = Squeeze(total)
    first = Squeeze(before)
    columns = Range(none, last, unit)
    [places] places = Range(first, last, unit)
    rows = Unsqueeze(places, one)
    [causal] causal = LessOrEqual(columns, rows)
    real = Cast<to=9>(attention_mask)
    wide = Unsqueeze(real, one_two)
    [sees] sees = And(causal, wide)
    bias = Where(sees, zero, lowest)
    [angles] angles = Gather(turns, position_ids)
    both = Concat<axis=2>(angles, angles)
    table = Unsqueeze(both, one)
    cos = Cos(table)
    sin = Sin(table)
"""
_SPELLED_HEADS = """
    @{x}_split = Reshape(@{x}, split)
    @{x}_heads = Transpose<perm=[0,2,1,3]>(@{x}_split)
"""
_SPELLED_ROTATION = """
    @{x}_front, @{x}_back = Split<axis=3, num_outputs=2>(@{x}_heads)
    @{x}_negated = Neg(@{x}_back)
    @{x}_swapped = Concat<axis=3>(@{x}_negated, @{x}_front)
    @{x}_along = Mul(@{x}_heads, cos)
    @{x}_across = Mul(@{x}_swapped, sin)
    @{x}_turned = Add(@{x}_along, @{x}_across)
"""
_SPELLED_CACHE = """
    [@{kind}_join] "present.#.{kind}" = Concat<axis=2>("past_key_values.#.{kind}", @{new})
    @{kind}_one = Unsqueeze("present.#.{kind}", two)
    @{kind}_two = Expand(@{kind}_one, twice)
    @{kind}_shape = Shape<end=1>(@{kind}_two)
    @{kind}_target = Concat<axis=0>(@{kind}_shape, four_heads)
    @{kind}_all = Reshape(@{kind}_two, @{kind}_target)
"""
_SPELLED_ATTENTION = """
    @keys = Transpose<perm=[0,1,3,2]>(@key_all)
    @products = MatMul(@q_turned, @keys)
    @scores = Mul(@products, quarter)
    [@masking] @masked = Add(@scores, bias)
    [@softmax] @weights = Softmax<axis=3>(@masked)
    @mixed = MatMul(@weights, @value_all)
    @tokens = Transpose<perm=[0,2,1,3]>(@mixed)
    @attended = Reshape(@tokens, merge)
"""

# As onnxruntime-genai has it: the lengths, and so the positions, come from the mask's sum.
_FUSED_START = """
    counts = ReduceSum<keepdims=0>(attention_mask, one)
    ends = Sub(counts, one)
    lasts = Cast<to=6>(ends)
    total = Shape<start=1, end=2>(attention_mask)
    last = Squeeze(total)
    longest = Cast<to=6>(last)
"""
_FUSED_ATTENTION = """
    [@attention] @attended, "present.#.key", "present.#.value" =
        com.microsoft.GroupQueryAttention<num_heads=4, kv_num_heads=2, do_rotary=1>(@q, @k, @v,
            "past_key_values.#.key", "past_key_values.#.value", lasts, longest, cosines, sines)
"""

_NORM = """
    @{y}_square = Mul({x}, {x})
    @{y}_mean = ReduceMean(@{y}_square, back)
    @{y}_sum = Add(@{y}_mean, epsilon)
    @{y}_root = Sqrt(@{y}_sum)
    @{y}_unit = Div({x}, @{y}_root)
    @{y} = Mul(@{y}_unit, gain)
"""
_FEED_FORWARD = """
    @gate = MatMul(@second, @to_gate)
    @open = Sigmoid(@gate)
    @swish = Mul(@gate, @open)
    @up = MatMul(@second, @to_up)
    @gated = Mul(@swish, @up)
    @down = MatMul(@gated, @to_down)
"""


def _layer(index: int, is_fused: bool) -> str:
    spelled = [
        *(_SPELLED_HEADS.format(x=x) for x in "qkv"),
        *(_SPELLED_ROTATION.format(x=x) for x in "qk"),
        _SPELLED_CACHE.format(kind="key", new="k_turned"),
        _SPELLED_CACHE.format(kind="value", new="v_heads"),
        _SPELLED_ATTENTION,
    ]
    parts = [
        _NORM.format(x="x#", y="first"),
        *(f"@{x} = MatMul(@first, @to_{x})" for x in "qkv"),
        *([_FUSED_ATTENTION] if is_fused else spelled),
        "@out = MatMul(@attended, @to_out)  @middle = Add(x#, @out)",
        _NORM.format(x="@middle", y="second"),
        _FEED_FORWARD,
        f"x{index + 1} = Add(@middle, @down)",
    ]
    return "\n".join(parts).replace("@", f"l{index}_").replace("#", str(index))


def _weights() -> dict[str, Any]:
    random = np.random.default_rng(7)

    def matrix(rows: int, columns: int) -> Any:
        """In values that bfloat16 holds."""
        drawn = np.float32(random.normal(0, rows**-0.5, (rows, columns)))
        return (drawn.view(np.uint32) & 0xFFFF0000).view(np.float32)

    # Powers of two, so that every angle is exact.
    turns = np.outer(np.arange(_CONTEXT), 0.5 ** np.arange(8))
    reals = {"turns": turns, "cosines": np.cos(turns), "sines": np.sin(turns), "zero": 0}
    reals |= {"lowest": np.finfo(np.float32).min, "quarter": 0.25, "epsilon": 1e-5}
    reals |= {"gain": random.uniform(0.5, 1.5, _WIDTH), "embeddings": matrix(VOCABULARY, _WIDTH)}
    reals["head"] = matrix(_WIDTH, VOCABULARY)
    widths = {"q": _WIDTH, "k": 32, "v": 32, "out": _WIDTH, "gate": 1024, "up": 1024}
    for index in range(_LAYERS):
        reals |= {f"l{index}_to_{name}": matrix(_WIDTH, width) for name, width in widths.items()}
        reals[f"l{index}_to_down"] = matrix(1024, _WIDTH)
    whole = {"none": 0, "unit": 1, "one": [1], "two": [2], "one_two": [1, 2], "back": [-1]}
    whole |= {"split": [0, 0, -1, 16], "merge": [0, 0, -1], "twice": [1, 1, 2, 1, 1]}
    whole["four_heads"] = [4, -1, 16]
    return {
        **{name: np.asarray(value, np.float32) for name, value in reals.items()},
        **{name: np.asarray(value, np.int64) for name, value in whole.items()},
    }


def build(*edits: tuple[str, str], is_fused: bool = False) -> Any:
    """Each edit replaces a piece of the model's text."""
    names = [f"{index}.{kind}" for index in range(_LAYERS) for kind in ["key", "value"]]
    if is_fused:
        names.sort(key=lambda name: name.endswith("value"))
    width = "kv_cache_dim" if is_fused else "16"
    inputs = [
        "int64[batch,length] input_ids, int64[batch,total] attention_mask",
        *([] if is_fused else ["int64[batch,length] position_ids"]),
        *(f'float[batch,2,past,{width}] "past_key_values.{name}"' for name in names),
    ]
    outputs = [
        f"float[batch,length,{VOCABULARY}] logits",
        *(f'float[batch,2,total,{width}] "present.{name}"' for name in names),
    ]
    text = f"""
        <ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]>
        decoder ({", ".join(inputs)}) => ({", ".join(outputs)}) {{
            x0 = Gather(embeddings, input_ids)
            {_FUSED_START if is_fused else _SPELLED_START}
            {"".join(_layer(index, is_fused) for index in range(_LAYERS))}
            logits = MatMul(x{_LAYERS}, head)
        }}"""
    for old, new in edits:
        if old not in text:
            raise ValueError(f"the model has no {old!r}")
        text = text.replace(old, new)
    model = onnx.parser.parse_model(text)
    used = {name for node in model.graph.node for name in node.input}
    for name, value in _weights().items():
        if name in used:
            model.graph.initializer.append(onnx.numpy_helper.from_array(value, name))
    return model
