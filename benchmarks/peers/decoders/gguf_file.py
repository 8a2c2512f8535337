"""Writes onnxruntime-genai's export of a Llama for llama.cpp, with the same weights or codes."""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import onnx

_EPSILON = 1e-5
_ROPE_BASE = 100_000


def _rows(tensors: dict[str, Any], name: str) -> Any:
    """One for each output: floats, or the bytes of Q4_0's blocks."""
    if name in tensors:
        return tensors[name].T
    packed = tensors[f"{name}_Q4"]
    codes = np.stack([packed & 15, packed >> 4], axis=-1).reshape(*packed.shape[:2], 32)
    scales = tensors[f"{name}_scales"].reshape(*packed.shape[:2], 1).astype(np.float16)
    blocks = [scales.view(np.uint8), codes[..., :16] | codes[..., 16:] << 4]
    return np.concatenate(blocks, axis=-1).reshape(len(packed), -1)


def _interleaved(rows: Any, head_size: int) -> Any:
    """llama.cpp rotates neighbours, where the model rotates the halves of a head."""
    return rows.reshape(-1, 2, head_size // 2, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)


def _tensors(model: Path, sizes: dict[str, Any]) -> dict[str, Any]:
    given = {t.name: onnx.numpy_helper.to_array(t) for t in onnx.load(model).graph.initializer}
    layers, size = sizes["num_hidden_layers"], sizes["head_size"]
    tensors = {
        "token_embd": _rows(given, "lm_head.MatMul.weight"),
        "output_norm": given[f"model.layers.{layers}.final_norm_layernorm.weight"],
    }
    queries, keys = size * sizes["num_attention_heads"], size * sizes["num_key_value_heads"]
    for i in range(layers):
        start = f"model.layers.{i}"
        all_three = _rows(given, f"{start}.attn.qkv_proj.MatMul.weight")
        q, k, v = np.split(all_three, [queries, queries + keys])
        layer = {
            "attn_norm": given[f"{start}.input_layernorm.weight"],
            "ffn_norm": given[f"{start}.post_attention_layernorm.weight"],
            "attn_q": _interleaved(q, size),
            "attn_k": _interleaved(k, size),
            "attn_v": v,
            "attn_output": _rows(given, f"{start}.attn.o_proj.MatMul.weight"),
        }
        for part in ["gate", "up", "down"]:
            layer[f"ffn_{part}"] = _rows(given, f"{start}.mlp.{part}_proj.MatMul.weight")
        tensors |= {f"blk.{i}.{name}": value for name, value in layer.items()}
    return tensors


def write(folder: str, path: str) -> None:
    config = json.loads(Path(folder, "genai_config.json").read_text())["model"]
    sizes = config["decoder"]
    tensors = _tensors(Path(folder, "model.onnx"), sizes)
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["context_length"])
    writer.add_embedding_length(sizes["hidden_size"])
    writer.add_block_count(sizes["num_hidden_layers"])
    writer.add_feed_forward_length(len(tensors["blk.0.ffn_up"]))
    writer.add_head_count(sizes["num_attention_heads"])
    writer.add_head_count_kv(sizes["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(_EPSILON)
    writer.add_rope_freq_base(_ROPE_BASE)
    writer.add_rope_dimension_count(sizes["head_size"])
    # No other engine holds a tokenizer either.
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(config["vocab_size"])
    for name, value in tensors.items():
        kind = gguf.GGMLQuantizationType.Q4_0 if value.dtype == np.uint8 else None
        writer.add_tensor(f"{name}.weight", np.ascontiguousarray(value), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
