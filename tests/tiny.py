"""Tiny random models of every supported architecture, and the slow, obvious way to run them."""

import os

import torch
import transformers as hf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

DEVICE = os.environ.get("RETICENT_TEST_DEVICE", "cpu")
VOCABULARY = 264
CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
ARCHITECTURES = ["llama", "qwen2", "qwen3", "gemma3_text", "gemma3", "gpt_neo"]


def config(architecture, context=512):
    # Grouped key heads everywhere, head sizes that are not hidden / heads, and windows shorter than prompts.
    shape = {
        "vocab_size": VOCABULARY,
        "hidden_size": 32,
        "intermediate_size": 48,
        "max_position_embeddings": context,
        "initializer_range": 0.2,
        "bos_token_id": 0,
        "eos_token_id": 1,
    }
    if architecture == "gpt_neo":
        layers = [[["global", "local"], 1], [["global"], 1]]
        return hf.GPTNeoConfig(**shape, num_layers=3, num_heads=4, attention_types=layers, window_size=7)
    shape |= {"num_hidden_layers": 3, "num_attention_heads": 4, "num_key_value_heads": 2, "pad_token_id": 2}
    windows = {
        "sliding_window": 7,
        "layer_types": ["sliding_attention", "full_attention", "sliding_attention"],
    }
    gemma = shape | windows | {"head_dim": 12, "query_pre_attn_scalar": 20, "final_logit_softcapping": 5.0}
    vision = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    match architecture:
        case "llama":
            return hf.LlamaConfig(**shape)
        case "qwen2":
            return hf.Qwen2Config(**shape, **windows, use_sliding_window=True)
        case "qwen3":
            return hf.Qwen3Config(**shape, head_dim=16)
        case "gemma3_text":
            return hf.Gemma3TextConfig(**gemma)
        case "gemma3":
            vision |= {"image_size": 8, "patch_size": 4}
            return hf.Gemma3Config(text_config=gemma, vision_config=vision, mm_tokens_per_image=4)


def model(architecture="llama", seed=0, context=512):
    torch.manual_seed(seed)
    return hf.AutoModelForCausalLM.from_config(config(architecture, context)).eval().to(DEVICE)


def tokenizer(template=CHATML):
    """One token for each byte."""
    specials = ["<|im_start|>", "<|im_end|>", "<|endoftext|>"]
    vocabulary = {token: i for i, token in enumerate(specials + sorted(pre_tokenizers.ByteLevel.alphabet()))}
    core = Tokenizer(models.BPE(vocabulary, []))
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    core.add_special_tokens(specials)
    return hf.PreTrainedTokenizerFast(tokenizer_object=core, eos_token="<|im_end|>", chat_template=template)


def save(folder, architecture="llama", seed=0, template=CHATML):
    model(architecture, seed, context=4096).save_pretrained(folder)
    tokenizer(template).save_pretrained(folder)
    return str(folder)


def site_modules(model, site):
    ends = {"heads": ("o_proj", "attention.out_proj"), "neurons": ("down_proj", "c_proj"), "mlp": ".mlp"}
    if site == "residual":
        return [m for m in model.modules() if type(m).__name__.endswith(("DecoderLayer", "NeoBlock"))]
    return [
        module for name, module in model.named_modules() if name.endswith(ends[site]) and "vision" not in name
    ]


def reference_logits(model, prompt, continuation=(), edits=()):
    """One whole sequence through plain transformers: logits from the last prompt token on."""
    handles = []
    for edit in edits:
        for layer in edit.layers:

            def change(tensor, edit=edit, layer=layer):
                start = 0 if edit.over_prompt else len(prompt) - 1
                tail = tensor[0, start:]
                seen = tail.unflatten(-1, (4, -1)) if edit.site == "heads" else tail
                return torch.cat([tensor[0, :start], edit.apply(layer, seen).reshape(tail.shape)])[None]

            def on_output(_, __, out, change=change):
                return (change(out[0]), *out[1:]) if isinstance(out, tuple) else change(out)

            module = site_modules(model, edit.site)[layer]
            if edit.site in ("mlp", "residual"):
                handles.append(module.register_forward_hook(on_output))
            else:
                handles.append(module.register_forward_pre_hook(lambda _, args, f=change: (f(args[0]),)))
    try:
        return model(torch.tensor([[*prompt, *continuation]], device=DEVICE)).logits[0, len(prompt) - 1 :]
    finally:
        for handle in handles:
            handle.remove()


def reference_tokens(model, row):
    tokens = ()
    for _ in range(row.max_new_tokens):
        tokens += (int(reference_logits(model, row.prompt, tokens, row.edits)[-1].argmax()),)
    return tokens
