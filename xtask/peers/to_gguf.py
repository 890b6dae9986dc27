"""to_gguf.py REPOSITORY OUT.gguf: converts a SmolLM2 model to an 8-bit GGUF file, without torch."""

import json
import struct
import sys

import gguf
import numpy as np
from huggingface_hub import hf_hub_download

repository, out = sys.argv[1:]


def read_json(name):
    with open(hf_hub_download(repository, name), encoding="utf-8") as file:
        return json.load(file)


def describe_model(writer, config):
    heads, width = config["num_attention_heads"], config["hidden_size"]
    writer.add_name(repository)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(width)
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(width // heads)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)


def describe_tokenizer(writer, config):
    tokenizer = read_json("tokenizer.json")
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(read_json("tokenizer_config.json")["chat_template"])


def tensors():
    """Yields each tensor as float32. numpy has no bfloat16, which is the upper half of a float32."""
    raw = np.memmap(hf_hub_download(repository, "model.safetensors"), np.uint8, "r")
    data = 8 + struct.unpack("<Q", raw[:8].tobytes())[0]
    for name, entry in json.loads(raw[8:data].tobytes()).items():
        if name != "__metadata__":
            assert entry["dtype"] == "BF16", f"{name} is {entry['dtype']}"
            start, end = (data + offset for offset in entry["data_offsets"])
            bits = np.asarray(raw[start:end]).view(np.uint16).astype(np.uint32) << 16
            yield name, bits.view(np.float32).reshape(entry["shape"])


def add_tensors(writer, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in tensors():
        if "q_proj" in name or "k_proj" in name:
            # llama.cpp wants the two halves of each rotary head interleaved.
            heads = config["num_attention_heads" if "q_proj" in name else "num_key_value_heads"]
            tensor = tensor.reshape(heads, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if tensor.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), gguf.quants.quantize(tensor, kind), raw_dtype=kind)


config = read_json("config.json")
writer = gguf.GGUFWriter(out, "llama")
describe_model(writer, config)
describe_tokenizer(writer, config)
add_tensors(writer, config)
writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
