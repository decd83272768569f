"""Downloads, against a server of our own on loopback."""

import hashlib
import io
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from scipy.io import savemat

import taskorder as to
from taskorder.data import download
from tests.workflow import NUMBERS, SHOPS, Project


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body, fault = self.server.body, self.server.faults.pop(0) if self.server.faults else ""
        body = {"html": b"<!doctype html><html>Sign in</html>", "wrong": body[::-1]}.get(fault, body)
        self.send_response(int(fault) if fault.isdigit() else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("TASKORDER_OFFLINE", "0")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(download.time, "sleep", lambda seconds: None)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.body, server.faults, server.url = b"the file", [], f"http://127.0.0.1:{server.server_port}/data.mat"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def sha256(server):
    return hashlib.sha256(server.body).hexdigest()


@pytest.mark.parametrize(
    ("fault", "message"), [("cut", "cut off"), ("wrong", "wrong SHA-256"), ("html", "HTML page"), ("503", "status 503")]
)
def test_a_bad_download_is_tried_again_and_leaves_nothing(server, tmp_path, fault, message):
    server.faults = [fault] * 5
    with pytest.raises(to.TaskOrderError, match=message):
        download.fetch([server.url], sha256(server), tmp_path / "file")
    assert list(tmp_path.iterdir()) == []
    download.fetch([server.url], sha256(server), tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == server.body


def test_the_next_address_is_used_but_none_when_offline(server, tmp_path, monkeypatch):
    server.faults = ["404"]
    download.fetch([server.url, server.url + "?mirror"], sha256(server), tmp_path / "file")
    monkeypatch.setenv("TASKORDER_OFFLINE", "1")
    server.faults = ["404"]
    with pytest.raises(to.TaskOrderError, match="forbids"):
        download.fetch([server.url], sha256(server), tmp_path / "other")
    assert server.faults == ["404"]


def test_a_raw_file_with_the_wrong_hash_is_refused_and_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TASKORDER_DATA", str(tmp_path))
    (tmp_path / "school.mat").write_text("other")
    with pytest.raises(to.TaskOrderError, match=r"school.mat has the wrong SHA-256.*Put school.mat in"):
        to.load_dataset("london_schools")
    assert (tmp_path / "school.mat").read_text() == "other"


def test_a_generated_file_in_facial_expressions_layout_is_missed_and_then_picked_up(server, tmp_path):
    rng, shared = np.random.default_rng(0), np.random.default_rng(1).normal(size=100)
    feature, label = np.empty((2, 1, 21), dtype=object)
    for t in range(21):
        X = rng.normal(size=(700, 100))
        feature[0, t] = np.column_stack([X, np.ones(700)])
        label[0, t] = np.sign(X @ (shared + rng.normal(size=100)))[:, None]
    savemat(file := io.BytesIO(), {"feature": feature, "label": label})
    server.body, server.faults = file.getvalue(), ["html"] * 3
    generated = {"name": "generated_faces", "url": server.url, "sha256": sha256(server)}
    project = Project(tmp_path, config={"datasets": [SHOPS, generated], "orderers": ["lookahead"]})

    assert "generated_faces is not available. The download failed" in project.run(NUMBERS).text
    assert project.results.provenance["missing"] == ["generated_faces"]
    outcome = project.run(NUMBERS)
    assert "download" in outcome.rules
    assert {dataset for dataset, *_ in outcome.simulated} == {"generated_faces"}
    summary = project.results.summary.set_index(["dataset", "orderer"]).loc["generated_faces", "lookahead"]
    assert summary.metric == "AUC"
    assert summary.last_performance > 0.7
