"""examples/lora, on tiny models with random weights. They know the words of the example's own data."""

import json
import runpy
import shutil
import subprocess
import sys

import pytest

import taskorder as to
from tests.support import ROOT

EXAMPLE = ROOT / "examples/lora"
CHAT = (
    "{% for message in messages %}{{ message.role }} {{ message.content }} </s> {% endfor %}"
    "{% if add_generation_prompt %}assistant {% endif %}"
)
peft = pytest.importorskip("peft", reason="needs PyTorch and examples/lora/requirements.txt: make pretrained")
torch = pytest.importorskip("torch")
tokenizers = pytest.importorskip("tokenizers")
transformers = pytest.importorskip("transformers")


def rows_of(task, count):
    return list(map(json.loads, (EXAMPLE / f"data/{task}.jsonl").read_text().splitlines()[:count]))


def saved(rows, path):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def tiny_model(kind, folder):
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel(unk_token="<unk>"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    texts = [(EXAMPLE / f"data/{task}.jsonl").read_text().replace('"', " ") for task in ("animals", "colours")]
    words.train_from_iterator(texts, tokenizers.trainers.WordLevelTrainer(special_tokens=["<pad>", "</s>", "<unk>"]))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, eos_token="</s>", unk_token="<unk>")
    tokenizer.chat_template = CHAT if kind == "chat" else None
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    shared = {"vocab_size": len(tokenizer), "pad_token_id": 0, "eos_token_id": 1}
    if kind == "t5":
        sizes = {"d_model": 32, "d_kv": 16, "d_ff": 32, "num_layers": 1, "num_heads": 2}
        config = transformers.T5Config(**sizes, **shared, decoder_start_token_id=0, dropout_rate=0.0)
        transformers.T5ForConditionalGeneration(config).save_pretrained(folder)
    else:
        sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
        config = transformers.LlamaConfig(**sizes, **shared, initializer_range=0.2)
        transformers.LlamaForCausalLM(config).save_pretrained(folder)
    return folder


@pytest.fixture
def script(monkeypatch):
    """Runs one of the example's scripts in this process."""
    monkeypatch.syspath_prepend(EXAMPLE)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLE / name), run_name="__main__")

    return run


def weights_with(adapter, base):
    model = peft.PeftModel.from_pretrained(transformers.AutoModelForCausalLM.from_pretrained(base), adapter)
    return model.merge_and_unload().state_dict()


def test_a_merged_adapter_gives_the_mean_of_the_weights(tmp_path, script):
    base = tiny_model("chat", tmp_path / "base")
    rows = saved(rows_of("colours", 16), tmp_path / "rows.jsonl")
    parts = [tmp_path / name for name in "abc"]
    for seed, init in enumerate([base, base, parts[0]]):
        script("train.py", "--init", init, "--rows", rows, "--seed", seed, "--out", parts[seed], "--learning-rate=.05")
    script("merge.py", "--out", tmp_path / "merged", *parts)
    weights = [weights_with(part, base) for part in parts]
    name = "model.layers.0.mlp.up_proj.weight"
    assert (weights[0][name] - weights[2][name]).abs().max() > 0.01
    for name, merged in weights_with(tmp_path / "merged", base).items():
        torch.testing.assert_close(merged, sum(each[name] for each in weights) / 3)


@pytest.mark.parametrize(("kind", "task"), [("chat", "animals"), ("causal", "colours"), ("t5", "colours")])
def test_an_exact_match_is_an_answer_that_the_model_generates(tmp_path, script, kind, task):
    base = tiny_model(kind, tmp_path / "base")
    rows = rows_of(task, 48)
    out = tmp_path / "adapter"
    training = ["--rows", saved(rows[:16], tmp_path / "train.jsonl"), "--epochs=20", "--learning-rate=0.02"]
    script("train.py", "--init", base, "--out", out, *training)
    scoring = ["--splits=test", "--tasks=t", "--rows", saved(rows, tmp_path / "test.jsonl")]
    script("score.py", "--model", out, "--out", tmp_path, *scoring)

    model = (peft.AutoPeftModelForSeq2SeqLM if kind == "t5" else peft.AutoPeftModelForCausalLM).from_pretrained(out)
    tokenizer = transformers.AutoTokenizer.from_pretrained(base)
    right = 0
    for row in rows:
        prompt = f"user {row['messages'][0]['content']} </s> assistant" if kind == "chat" else row["prompt"]
        answer = row["messages"][1]["content"] if kind == "chat" else row["completion"]
        given = torch.tensor([tokenizer.encode(prompt)])
        (written,) = model.generate(input_ids=given, max_new_tokens=8, do_sample=False).tolist()
        right += written[1 if kind == "t5" else given.shape[1] :] == tokenizer.encode(f"{answer} </s>")
    assert 0 < right < len(rows)
    assert json.loads((tmp_path / "scores.json").read_text())["test"]["t"]["exact_match"] == pytest.approx(right / 48)


@pytest.mark.slow
def test_a_copy_runs_once_the_model_and_the_data_are_named(tmp_path, monkeypatch):
    folder = shutil.copytree(EXAMPLE, tmp_path / "mine")
    base = tiny_model("chat", tmp_path / "base")
    trainer = (folder / "trainer.yaml").read_text().replace("google/flan-t5-small", str(base))
    (folder / "trainer.yaml").write_text(trainer.replace("1e-3", "2e-2").replace("exact_match", "token_accuracy"))
    (folder / "data/months.jsonl").unlink()
    monkeypatch.setenv("PATH", f"{sys.prefix}/bin", prepend=":")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    arguments = ["order", "data", "--trainer=trainer.yaml", "--strategies=mixed,merged", "--budget=6", "--cores=2"]
    done = subprocess.run([sys.executable, "-m", "taskorder", *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    (found,) = to.load_results(folder / "results/trainer").verdicts
    assert set(found["strategy_scores"]) == {"sequence", "mixed", "merged"}
    assert found["strategy_scores"]["mixed"] > found["start_score"] + 0.3
