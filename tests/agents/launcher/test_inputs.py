"""Getting at a launch's own copy of its files."""


def test_each_launch_gives_back_its_files_as_they_were(laptop):
    files = {
        "job.yaml": b"seeds_file: seeds.txt\r\npolicy: gentle\r\n",
        "gentle.yaml": b"name: Gentle\nlimits: {max_items: 5}\n",
        "seeds.txt": "http://127.0.0.1:9/f\u00e0nk\n".encode("utf-16"),
    }
    for name, content in files.items():
        (laptop.folder / name).write_bytes(content)
    laptop.run("launch", "job.yaml")
    laptop.run("job", "cancel", "job")
    laptop.run("launch", laptop.job(["http://127.0.0.1:9/"], proxy="http://ann:fleece@127.0.0.1:9"))

    latest = laptop.run("job", "inputs", "job").stdout
    assert latest.startswith("# job.yaml\n")
    assert "xxxxx" in latest
    assert "fleece" not in latest
    first = ("job", "inputs", "job", "--launch", 1)
    assert "policy: gentle\n\n# seeds.txt\nhttp://127.0.0.1:9/f\u00e0nk\n" in laptop.run(*first).stdout
    laptop.run(*first, "-o", "then")
    assert {path.name: path.read_bytes() for path in (laptop.folder / "then").iterdir()} == files

    assert "already exists" in laptop.run(*first, "-o", ".", status=2).stderr
    assert "fleece" in (laptop.folder / "job.yaml").read_text()
    assert "Cannot write" in laptop.run(*first, "-o", "job.yaml", status=2).stderr
    laptop.run("job", "inputs", "job", "--launch", 3, status=2)
