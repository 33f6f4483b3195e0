"""Turns a Llama or Granite checkpoint into a 4-bit GGUF file, without torch."""

import json
from collections.abc import Callable
from pathlib import Path

import gguf
import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal

from copydesk.domain.errors import BadInput

# model_type -> GGUF architecture, and llama.cpp's name for the rule that splits text before BPE
FAMILIES = {"granite": (gguf.MODEL_ARCH.GRANITE, "refact"), "llama": (gguf.MODEL_ARCH.LLAMA, "smollm")}
VOCABULARY_SIZES = range(49_152, 49_200)  # other models of these types split text by other rules


def convert(checkpoint: Path, target: Path, progress: Callable[[int, int], None]) -> None:
    config_file = checkpoint / "config.json"
    config = json.loads(config_file.read_bytes()) if config_file.exists() else {}
    if config.get("model_type") not in FAMILIES or config["vocab_size"] not in VOCABULARY_SIZES:
        raise BadInput("Only Granite 3 and SmolLM2 checkpoints can be converted. Name a GGUF file or repository.")
    arch, splitter = FAMILIES[config["model_type"]]
    partial = target.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, gguf.MODEL_ARCH_NAMES[arch])
    _describe(writer, config)
    _add_vocabulary(writer, checkpoint, splitter)

    names = gguf.get_tensor_name_map(arch, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    tensors: dict[str, LocalTensor] = {}
    for shard in sorted(checkpoint.glob("*.safetensors")):
        tensors |= SafetensorsLocal(shard).tensors
    for done, (key, tensor) in enumerate(tensors.items(), 1):
        stored_as = gguf.GGMLQuantizationType[tensor.dtype]
        weights = gguf.dequantize(tensor.mmap_bytes(), stored_as).reshape(tensor.shape)
        count = heads.get(key.split(".")[-2])
        if count:  # llama.cpp interleaves the rotary halves
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        kind = _precision(key, weights)
        writer.add_tensor(str(names.get_name(key, [".weight"])), gguf.quantize(weights, kind), raw_dtype=kind)
        progress(done, len(tensors))

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(target)


def _precision(key: str, weights: np.ndarray) -> gguf.GGMLQuantizationType:
    if weights.ndim == 1:
        return gguf.GGMLQuantizationType.F32
    if "embed" in key:
        return gguf.GGMLQuantizationType.Q8_0
    return gguf.GGMLQuantizationType.Q4_0


def _describe(writer: gguf.GGUFWriter, config: dict) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    if config["model_type"] == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _add_vocabulary(writer: gguf.GGUFWriter, checkpoint: Path, splitter: str) -> None:
    tokenizer = json.loads((checkpoint / "tokenizer.json").read_bytes())
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | added
    tokens = sorted(ids, key=ids.__getitem__)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitter)
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in added else gguf.TokenType.NORMAL for token in tokens])
    gguf.SpecialVocab(checkpoint, load_merges=True).add_to_gguf(writer, quiet=True)
