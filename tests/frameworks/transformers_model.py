"""Correct: a small language model, made from a configuration, is trained and then generates."""

import parts
import torch
from transformers import GPT2Config, GPT2LMHeadModel


def language_model() -> object:
    config = GPT2Config(n_layer=2, n_head=2, n_embd=64, vocab_size=128, bos_token_id=0, eos_token_id=1)
    model = GPT2LMHeadModel(config).cuda()
    tokens = torch.randint(128, (2, 16), device="cuda")
    model(tokens, labels=tokens).loss.backward()
    return model, model.eval().generate(tokens, max_new_tokens=4, pad_token_id=0)


parts.run(language_model, measure=torch.cuda.memory_reserved)
