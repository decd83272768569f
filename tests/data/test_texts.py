"""Columns of text, with the encoder that needs no model."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import HashingVectorizer

import taskorder as to
from taskorder.data.catalog import CATALOG
from taskorder.data.encoders import models
from taskorder.data.splits import Parts, split_tasks
from tests.contents import messages, picture
from tests.support import raw_file

ODD = [
    "",
    "NA",
    "12",
    'She said "no", twice',
    "Hello, Ann,\nthanks, and see you, soon\nYours, Bo, Jr",
    "口座を開きたい",
]
ODD += ["مرحبا بالعالم", "🙂", "=1+1", "long " * 5_000, "Total"]


def read(table, **options):
    return to.read_tasks(table, "domain", "intent", **{"encoder": "words"} | options)


def hashed(texts):
    return HashingVectorizer(analyzer="char_wb", ngram_range=(2, 4), n_features=1024).transform(texts).toarray()


@pytest.mark.parametrize("named", [{}, {"text": "Text"}, {"features": ["text"]}])
@pytest.mark.parametrize(
    "save",
    [
        lambda table, path: table.to_csv(path := path / "t.csv", index=False) or path,
        lambda table, path: table.to_csv(path := path / "t.tsv", index=False, sep="\t", encoding="utf-16") or path,
        lambda table, path: table.replace("", None).to_parquet(path := path / "t.parquet") or path,
        lambda table, path: table.astype({"text": "category"}),
    ],
)
def test_any_text_gets_its_own_n_grams(tmp_path, save, named):
    table = messages()
    table.loc[table.index[-len(ODD) :], "text"] = ODD
    tasks = read(save(table, tmp_path), **named)
    for task in tasks:
        np.testing.assert_allclose(task.X, hashed(table.text[table.domain == task.name]), atol=1e-7)


def test_beside_other_features_a_text_is_left_out_unless_it_is_named():
    table = messages(60).sample(300, replace=True, random_state=0).assign(age=np.arange(300) % 7 + 0.5)
    assert read(table, encoder=None).features == ("age",)
    assert len(read(table, text="text").features) == len(read(table).features) == 1025
    assert len(read(table, encoder=None, categorical=["text"]).features) == 61


def test_texts_in_a_script_without_spaces_are_found():
    letters = np.random.default_rng(0).choice(list("口座開設残高送金確認変更"), (120, 8))
    assert len(read(messages().assign(text=list(map("".join, letters)))).features) == 1024


@pytest.mark.parametrize(
    "levels",
    [
        ["agree more than I disagree with it", "do not agree with it at all"],
        [f"St Mary High School {n}" for n in range(30)],
    ],
)
def test_long_categories_and_names_stay_categories(levels):
    assert len(read(messages().assign(text=np.resize(levels, 120)), encoder=None).features) == len(levels)


def test_with_two_texts_one_must_be_named():
    table = messages().assign(title=messages(seed=1).text)
    with pytest.raises(to.TaskOrderError, match=r"'text', 'title'.*--text"):
        read(table, encoder=None)
    assert read(table, text="title").features[0] == "title[0]"


def test_a_column_that_spells_the_target_out_is_no_feature():
    table = messages().assign(label=lambda rows: pd.factorize(rows.intent)[0])
    assert {name[:4] for name in read(table, text="text").features} == {"text"}
    assert len(to.read_tasks(table, "domain", "label", encoder="words").features) == 1024


def test_equal_texts_stay_on_one_side_in_all_tasks():
    table = messages()
    copies = table.assign(text=" " + table.text.str.upper(), domain=np.roll(table.domain, 2))
    tasks = read(pd.concat([table, table[:40], copies]))
    parts, split = Parts.of(tasks, 0, "class"), split_tasks(tasks, (1,), False, "class", "retention")
    for sides in ((parts.train, parts.validation, parts.test), (split.train, split.test)):
        seen = [{row.tobytes() for task in side for row in task.X} for side in sides]
        assert sum(map(len, seen)) == len(set().union(*seen)) == 120


def test_empty_texts_are_no_group():
    table = messages().assign(age=np.arange(120) % 7 + 0.5)
    table.loc[:59, "text"] = ""
    assert read(table, text="text")[0]._groups is None


def test_a_later_table_and_the_model_take_new_texts():
    tasks, new = read(messages(240)), messages(30, seed=1)
    later = to.read_tasks(new[new.domain == "d1"][["intent", "domain", "text"]], like=tasks)
    np.testing.assert_allclose(later["d1"].X, hashed(new.text[new.domain == "d1"]), atol=1e-7)
    model = pickle.loads(pickle.dumps(to.advise(tasks, "linear[pull=10]", heads="class", budget=3).model))
    expected = model.predict(hashed(new.text))
    assert np.mean(np.take(tasks.classes, expected) == new.intent) > 0.8
    for given in (new.text.tolist(), new.text, new.text.to_numpy(), new):
        assert model.predict(given).tolist() == expected.tolist()
    assert model.score(new.text, expected) == 1
    assert model.partial_fit(new.text, expected, task="more").predict(["", None]).shape == (2,)
    with pytest.raises(to.TaskOrderError, match="list"):
        model.predict("one text")
    for given in (iter(new.text), {"text": new.text.tolist()}):
        assert len(model.predict(given)) == 30
    for given in ([], hashed(new.text)[0], [picture("red")]):
        with pytest.raises(to.TaskOrderError, match="one or more texts"):
            model.predict(given)


def test_a_stock_phrase_does_not_chain_subjects():
    table = messages(360).assign(user_id=np.arange(360) // 12)
    table.loc[::12, "text"] = "thanks a lot for all your help"
    tasks = read(table, text="text")
    for seed in range(4):
        parts = Parts.of(tasks, seed, "class")
        train, others = ({row.tobytes() for task in own for row in task.X} for own in (parts.train, parts.test))
        assert not train & others
        assert 120 < sum(map(len, parts.train)) < 240


def test_letters_and_short_answers_are_rows(tmp_path):
    table = messages().assign(lang="en")
    table.loc[0, "text"], table.loc[119, "text"] = "Hello,\nmy card is lost.\nThanks,\nBob", "total"
    table[["text", "intent"]].to_csv(tmp_path / "a.csv", index=False)
    tasks = to.read_tasks(tmp_path / "a.csv", target="intent", classes_per_task=2, encoder="words")
    assert sum(map(len, tasks)) == 120
    assert sum(map(len, to.read_tasks(table.tail(2).assign(text=["my soup", "total"]), like=tasks))) == 2
    table.assign(note="", text=["", *table.text[1:]])[["text", "intent", "note"]].to_csv(
        tmp_path / "b.csv", index=False
    )
    assert sum(map(len, to.read_tasks(tmp_path / "b.csv", like=tasks))) == 120


def test_a_constant_column_does_not_displace_the_texts(monkeypatch):
    monkeypatch.setitem(models.DEFAULTS, models.TEXTS, "words")
    assert len(to.read_tasks(messages().assign(lang="en"), "domain", "intent").features) == 1_025


def test_without_the_extra_the_message_names_it_and_the_plain_encoders(monkeypatch):
    monkeypatch.setattr("taskorder.data.encoders.models.find_spec", lambda name: None)
    with pytest.raises(to.TaskOrderError, match=r"taskorder\[pretrained\].*words.*pixels"):
        read(messages(), encoder=None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoder": "pixels"}, "not for texts"),
        ({"text": "intent"}, "different columns"),
        ({"text": "body"}, "Unknown column 'body'"),
        ({"categorical": ["text"]}, "nothing to encode"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(to.TaskOrderError, match=message):
        read(messages(), **options)


@pytest.mark.parametrize(
    ("name", "sizes", "classes"), [("banking77", (7, 13_083), 77), ("clinc150", (10, 22_500), 150)]
)
def test_the_data_sets_of_texts(monkeypatch, name, sizes, classes):
    raw_file(name)
    monkeypatch.setattr("taskorder.data.encoders.encoder._loaded", lambda *_: lambda texts: [[len(t)] for t in texts])
    tasks = to.load_dataset(name, encoder="words")
    assert (len(tasks), sum(map(len, tasks))) == sizes
    assert {len(set(task.y)) for task in tasks} == {classes // len(tasks)}
    assert len(tasks.classes) == classes
    assert CATALOG[name].shape[:3:2] == sizes
