"""Generated rows of instruction data, saved as people save them."""

import json

import pyarrow as pa

MOODS = ("glad", "sad", "cross")


def letters(topic, count=24):
    return [
        {"input": f"How does the writer of {topic} letter {n} feel today?", "output": MOODS[n % 3]}
        for n in range(count)
    ]


def chat(question, answer, **more):
    return {"messages": [{"role": "user", "content": question}, {"role": "assistant", "content": answer, **more}]}


def save(folder, files):
    """Write each list of rows as its file's ending says."""
    for name, rows in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        lines = "".join(json.dumps(row) + "\n" for row in rows)
        (folder / name).write_text(json.dumps(rows, indent=1) if name.endswith(".json") else lines)
    return folder


def save_to_disk(folder, rows, classes=None):
    """Lay the rows out as `datasets` does, with the cache files that `map` and `shuffle` leave behind."""
    folder.mkdir(parents=True)
    features = {"label": {"_type": "ClassLabel", "names": classes}} if classes else {}
    table = pa.Table.from_pylist(rows, metadata={"huggingface": json.dumps({"info": {"features": features}})})
    indices = pa.table({"indices": range(len(rows))})
    for name, content in (("data-00000-of-00001", table), ("cache-1a", table), ("cache-2b", indices)):
        with pa.ipc.new_stream(str(folder / f"{name}.arrow"), content.schema) as writer:
            writer.write_table(content)
    (folder / "state.json").write_text(json.dumps({"_data_files": [{"filename": "data-00000-of-00001.arrow"}]}))
    (folder / "dataset_info.json").write_text(json.dumps({"features": features}))
    return folder
