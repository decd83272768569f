"""Pretrained encoders: the two real ones against their documented usage, and the rest on tiny models."""

import hashlib
import json
import runpy
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest

import taskorder as to
from taskorder.data.encoders import encoder, models
from taskorder.pipeline.plan.datasets import Dataset
from taskorder.pipeline.trainer import command as commands
from taskorder.pipeline.trainer.printed_scores import numbers_by_task
from taskorder.pipeline.trainer.spec import Spec
from tests.contents import image_files, messages, picture, tiny_bert, with_extra, write_files
from tests.support import ROOT
from tests.workflow import NUMBERS, Project

pytestmark = pytest.mark.usefixtures("own_cache")
COMMIT = "c0ffee" * 6 + "abcd"
ENTRY = {"name": "messages", "path": "messages.csv", "task": "domain", "target": "intent"}


def real(kind):
    torch, transformers = with_extra()
    if not (folder := models.at_hand(models.DEFAULTS[kind])):
        pytest.skip(f"needs the default model for {kind}: make pretrained")
    return torch, transformers, folder


def read(table, **options):
    return to.read_tasks(table, "domain", "intent", **options)


@pytest.fixture
def encoded(monkeypatch):
    """Each list of items that reaches a model."""
    calls, call = [], encoder.Encoder.__call__
    monkeypatch.setattr(encoder.Encoder, "__call__", lambda self, items: calls.append(items) or call(self, items))
    return calls


def test_texts_get_the_embeddings_of_the_models_card():
    torch, transformers, folder = real(models.TEXTS)
    table = messages(24).assign(domain="one")
    table.loc[:3, "text"] = ["", "Wo ist\nmeine Karte?", "口座を開きたい", "far too long " * 200]
    tokenizer, model = (
        transformers.AutoTokenizer.from_pretrained(folder),
        transformers.AutoModel.from_pretrained(folder),
    )
    tokens = tokenizer(table.text.tolist(), padding=True, truncation=True, max_length=256, return_tensors="pt")
    with torch.no_grad():
        sums = (model(**tokens)[0] * tokens["attention_mask"][..., None]).sum(dim=1)
    np.testing.assert_allclose(read(table)[0].X, torch.nn.functional.normalize(sums), atol=1e-5)


def test_images_get_the_embeddings_of_the_models_card():
    torch, transformers, folder = real(models.IMAGES)
    images = [picture("red", size=(300, 200)), picture("blue").convert("L")]
    processor = transformers.AutoImageProcessor.from_pretrained(folder)
    with torch.no_grad():
        output = transformers.AutoModel.from_pretrained(folder)(**processor(images=images, return_tensors="pt"))
    tasks = read(pd.DataFrame({"image": images, "domain": "one", "intent": [0, 1]}))
    np.testing.assert_allclose(tasks[0].X, output.last_hidden_state[:, 0], atol=1e-3)


def test_an_image_model_with_no_pooling_layer_gives_its_first_token(tmp_path):
    torch, transformers = with_extra()
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    model = transformers.ViTForImageClassification(transformers.ViTConfig(image_size=32, **sizes)).eval()
    processor = transformers.ViTImageProcessorPil(size={"height": 32, "width": 32})
    for part in (model, processor):
        part.save_pretrained(tmp_path / "vit")
    write_files(tmp_path / "data", image_files({"a/x": "red", "a/y": "blue", "b/x": "grey"}, 1))
    with torch.no_grad():
        expected = model.vit(**processor(picture("red"), return_tensors="pt")).last_hidden_state[0, 0]
    np.testing.assert_allclose(to.read_tasks(tmp_path / "data", encoder=tmp_path / "vit")[0].X[0], expected, atol=1e-5)
    with pytest.raises(to.TaskOrderError, match="cannot encode texts"):
        read(messages(), encoder=tmp_path / "vit")


def test_only_what_is_new_is_encoded(tmp_path, encoded, own_cache, monkeypatch):
    monkeypatch.setitem(encoder.PART, models.TEXTS, 50)
    table, folder = messages(), tiny_bert(tmp_path / "bert")
    first = read(pd.concat([table, table[:9]]), encoder=folder)
    assert list(map(len, encoded)) == [1, 1, 50, 50, 20]  # the first two check the model
    encoded.clear()
    np.testing.assert_array_equal(read(table[::-1], encoder=folder)["d0"].X[::-1], first["d0"].X[:40])
    assert not encoded
    damaged = next(file for file in own_cache.glob("*/*") if file.stat().st_size == 32 + 20 * 16 * 4)
    damaged.write_bytes(damaged.read_bytes()[:-4])
    np.testing.assert_array_equal(read(table, encoder=folder)["d0"].X, first["d0"].X[:40])
    assert list(map(len, encoded)) == [20]

    key = Dataset(entry := ENTRY | {"path": str(ROOT / "examples/shops.csv"), "encoder": str(folder)}).key
    tiny_bert(folder, seed=1)
    assert not np.allclose(read(table, encoder=folder)["d0"].X, first["d0"].X[:40])
    assert Dataset(entry).key != key
    encoder._loaded.cache_clear()
    with pytest.raises(to.TaskOrderError, match="has changed"):
        to.read_tasks(messages(seed=1), like=first)


@pytest.mark.parametrize("where", ["config.json", "modules.json"])
def test_a_models_own_code_is_never_run(tmp_path, where):
    folder = tiny_bert(tmp_path / "bert")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nclass Own: pass\n")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Own", "AutoModel": "own.Own"}}
    modules = [{"idx": 0, "name": "0", "path": "", "type": "own.Own"}]
    (folder / where).write_text(json.dumps(own if where == "config.json" else modules))
    with pytest.raises(to.TaskOrderError, match="code of its own"):
        read(messages(), encoder=folder)
    assert not (tmp_path / "ran").exists()


def test_offline_a_model_that_is_not_there_is_named():
    with_extra()
    with pytest.raises(to.TaskOrderError, match=r"TASKORDER_OFFLINE.*hf download nobody/nothing"):
        read(messages(), encoder="nobody/nothing")


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        files, path = self.server.files, self.path.partition("?")[0]
        self.server.paths.append(path)
        listed = [{"type": "file", "path": name, "size": len(body), "oid": "0" * 40} for name, body in files.items()]
        about = json.dumps(listed if "/tree/" in path else {"id": "we/tiny", "sha": COMMIT}).encode()
        body = files[path.rpartition("/")[2]] if "/resolve/" in path else about
        is_refused = self.server.is_gated and "/resolve/" in path
        self.send_response(401 if is_refused else 200)
        if is_refused:
            self.send_header("X-Error-Code", "GatedRepo")
        for name, value in {"Content-Length": len(body), "X-Repo-Commit": COMMIT}.items():
            self.send_header(name, value)
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.mark.slow
def test_the_workflow_fetches_a_model_in_a_local_job_and_records_its_revision(tmp_path):
    config = {"protocol": "retention", "learners": ["linear"], "orderers": ["random"], "landscape": 0, "splits": 1}
    project = Project(tmp_path / "project", config=config | {"datasets": [ENTRY | {"encoder": "we/tiny"}]})
    messages().to_csv(project.folder / "messages.csv", index=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.files = {file.name: file.read_bytes() for file in tiny_bert(tmp_path / "bert").iterdir()}
        hub.files |= {"chat_template.jinja": b"{{ messages[0]['content'] }}", "bpe.codes": b"a b 1"}
        hub.files |= dict.fromkeys(unused := ("own.py", "pytorch_model.bin", "README.md"), b"unused")
        hub.paths, env = [], {"HF_HOME": str(tmp_path / "hf"), "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        env |= {"TASKORDER_OFFLINE": "0", "NO_PROXY": "127.0.0.1"}
        hub.is_gated = True
        assert "hf auth login" in project.run(NUMBERS, env=env, ok=False).text
        hub.is_gated = False
        assert "localcheckpoint download" in project.run(NUMBERS, env=env).text
        hub.shutdown()
    assert {path.rpartition("/")[2] for path in hub.paths if "/resolve/" in path} == hub.files.keys() - set(unused)
    assert project.results.provenance["datasets"]["messages"]["encoders"] == {
        "text": {"name": "we/tiny", "revision": COMMIT}
    }
    assert not project.run(NUMBERS, env=env).rules


@pytest.mark.parametrize("trainer", ["trainer.yaml", "cheap.yaml"])
def test_the_transformer_example_goes_on_from_its_checkpoint(tmp_path, monkeypatch, capsys, trainer):
    torch, _ = with_extra()
    spec, table, init = Spec.read(ROOT / "examples/transformer" / trainer), messages(480), tiny_bert(tmp_path / "bert")

    def run(words, *more, **values):
        monkeypatch.setattr(sys, "argv", [*commands.filled(words, values)[1:], *more])
        runpy.run_path(str(spec.folder / sys.argv[0]), run_name="__main__")

    for task in ("d0", "d1"):
        table[table.domain == task].rename(columns={"intent": "target"}).to_parquet(rows := str(tmp_path / task))
        run(spec.train, "--epochs=12", init=str(init), rows=rows, seed="0", out=(init := f"{rows}.out"))
    assert list(torch.load(f"{init}/head.pt")) == ["card", "loan", "hotel", "train"]
    run(spec.score, model=init, tasks=["d0", "d1"], rows=[str(tmp_path / "d0"), rows])
    assert numbers_by_task(capsys.readouterr().out, ["d0", "d1"])[1] > 0.75
