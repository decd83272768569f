"""What the three scripts share: loading a model, and turning rows into its tokens."""

import json
import os
from pathlib import Path

import torch
from peft import PeftConfig, PeftModel
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

PROMPT_KEYS = ("instruction", "prompt", "question", "input", "sentence", "text")
"""A row's prompt is all of these that it has."""
ANSWER_KEYS = ("completion", "output", "response", "answer", "label", "target")
"""Its answer is the first of these. A chat has `messages` instead, the last of which is the answer."""
MAX_TOKENS = 512
"""Of a prompt, and of an answer."""
IGNORED = -100
"""The label of a token that does not count in the loss."""
USE_BFLOAT16 = torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)


def load(name, is_trainable=False):
    """Return the model and its tokenizer. `name` is a pretrained model, or the folder of an adapter for one."""
    is_adapter = Path(name, "adapter_config.json").exists()
    base = PeftConfig.from_pretrained(name).base_model_name_or_path if is_adapter else name
    kind = AutoModelForSeq2SeqLM if AutoConfig.from_pretrained(base).is_encoder_decoder else AutoModelForCausalLM
    model = kind.from_pretrained(base, dtype=torch.bfloat16 if USE_BFLOAT16 else torch.float32)
    if is_adapter:
        model = PeftModel.from_pretrained(model, name, is_trainable=is_trainable)
    tokenizer = AutoTokenizer.from_pretrained(base, padding_side="right")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return model, tokenizer


def read_examples(path, model, tokenizer):
    """Return the tokens of each row of a JSON Lines file. Only the answer's tokens have labels."""
    with Path(path).open(encoding="utf-8") as file:
        chats = [as_chat(json.loads(line)) for line in file]
    examples = []
    for chat in chats:
        prompt, answer = tokens_of(chat, tokenizer)
        prompt = prompt[-MAX_TOKENS:]
        answer = answer[:MAX_TOKENS]
        if model.config.is_encoder_decoder:
            examples.append({"input_ids": prompt, "labels": answer})
        else:
            examples.append({"input_ids": prompt + answer, "labels": [IGNORED] * len(prompt) + answer})
    return examples


def as_chat(row):
    """Return a row as a list of messages."""
    if "messages" in row:
        if row["messages"][-1]["role"] != "assistant":
            raise SystemExit("A chat must end with the assistant's answer.")
        return row["messages"]
    prompts = [str(row[key]) for key in PROMPT_KEYS if row.get(key) not in (None, "")]
    answers = [str(row[key]) for key in ANSWER_KEYS if row.get(key) is not None]
    if not (prompts and answers):
        raise SystemExit(f"A row has the keys {list(row)}. It needs 'messages', or 'prompt' and 'completion'.")
    return [{"role": "user", "content": "\n\n".join(prompts)}, {"role": "assistant", "content": answers[0]}]


def tokens_of(chat, tokenizer):
    """Return the tokens of the prompt, and those of the answer with its end."""
    *earlier, last = chat
    if not tokenizer.chat_template:
        prompt = tokenizer.encode("".join(f"{message['content']}\n" for message in earlier))
        return prompt, [*tokenizer.encode(last["content"], add_special_tokens=False), tokenizer.eos_token_id]
    asked = tokenizer.apply_chat_template(earlier, tokenize=False, add_generation_prompt=True)
    answered = tokenizer.apply_chat_template(chat, tokenize=False)
    cut = len(os.path.commonprefix([asked, answered]))  # noqa: RUF071 - these are texts, and not paths
    return [tokenizer.encode(text, add_special_tokens=False) for text in (answered[:cut], answered[cut:])]
