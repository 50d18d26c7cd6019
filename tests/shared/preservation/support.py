"""Reading what the chain leaves, with no help from it."""

import hashlib
import json
import tarfile
from zipfile import ZipFile

from lxml import etree

from hirsel.cli.preservation_chain import DUTIES
from hirsel.shared.preservation.stages import AGENT_AT

NS = {"m": "http://www.loc.gov/METS/", "p": "info:lc/xmlns/premis-v2", "x": "http://www.w3.org/1999/xlink"}
DUTY_OF = {AGENT_AT[stage]: duty for duty in DUTIES for stage in duty.steps}
REPORT = "Public Web Archive Access Export.txt"


def sha512(path):
    return hashlib.sha512(path.read_bytes()).hexdigest()


def files_under(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def local_warcs(hirsel):
    return {path.name: sha512(path) for path in hirsel.settings.dir.rglob("*.warc.gz")}


def statuses(hirsel, *job):
    return json.loads(hirsel.run("preserve", "--status", "--json", *job).stdout)["packages"]


def flip_a_bit(path, at=None):
    content = bytearray(path.read_bytes())
    content[len(content) // 2 if at is None else at] ^= 1
    path.write_bytes(content)


def mets_of(sip):
    name = sip.name.removesuffix(".tar.gz")
    with tarfile.open(sip) as archive:
        return etree.fromstring(archive.extractfile(f"{name}/data/{name}.xml").read())


def mets_schema(data):
    class Local(etree.Resolver):
        def resolve(self, url, _, context):
            return self.resolve_filename(str(data / "mets" / url.rpartition("/")[2]), context)

    parser = etree.XMLParser(no_network=True)
    parser.resolvers.add(Local())
    both = f"""<schema xmlns="http://www.w3.org/2001/XMLSchema">
        <import namespace="{NS["m"]}" schemaLocation="mets.xsd"/>
        <import namespace="{NS["p"]}" schemaLocation="premis-v2-2.xsd"/></schema>"""
    return etree.XMLSchema(etree.fromstring(both, parser))


def zipped(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def check_store(store, repository):
    """Each file is in one manifest, and has one ARK, on which its METS, the maps and the repository agree."""
    listed = [
        line.split("  ") for path in store.glob("manifests/*/*") for line in path.read_text().splitlines()
    ]
    assert sorted(key for _, key in listed) == [
        key for key in files_under(store) if not key.startswith("manifests/")
    ]
    assert all(sha512(store / key) == digest for digest, key in listed)
    mapped = [
        line.split("\t") for path in store.glob("maps/*/*arks.txt") for line in path.read_text().splitlines()
    ]
    described, held = [], files_under(repository / "Holdings")
    for sip in store.glob("sips/*/*"):
        mets = mets_of(sip)
        for file in mets.iterfind(".//m:file", NS):
            ark = mets.findtext(f"m:amdSec[@ID='{file.get('ADMID')}']//p:objectIdentifierValue", None, NS)
            (path,) = (
                each for each in store.rglob("*") if each.as_uri() == file[0].get(f"{{{NS['x']}}}href")
            )
            assert file.get("CHECKSUM") == sha512(path)
            assert not held or sha512(path) == sha512(repository / "Holdings" / ark.split("/")[-1])
            assert int(file.get("SIZE")) == path.stat().st_size
            described.append([path.name, ark])
    assert sorted(described) == sorted(mapped)
    assert sorted(name for name, _ in mapped) == sorted(
        path.name for kind in ("warcs", "viral", "logs") for path in store.glob(f"{kind}/*/*")
    )
    names = sorted(ark.split("/")[-1] for _, ark in mapped)
    assert names == sorted(set(names)) == (held or names)
    assert names == [line.split()[0] for line in (repository / REPORT).read_text().splitlines()]
    assert not [*repository.glob("Dropfolder/*"), *repository.glob("WatchFolder/*")]


def outcome(hirsel, store):
    """All that two runs from the same checkpoint must share, which is everything but the random ARKs."""
    folder = hirsel.settings.dir
    check_store(store, folder / "repository")
    return {
        "keys": files_under(store),
        "bytes": {key: sha512(store / key) for key in files_under(store) if key.startswith(("warcs", "cdx"))},
        "zips": {path.name: zipped(path) | {"warc-arks.txt": None} for path in store.glob("logs/*/*")},
        "access": {name: (folder / "access" / name).read_bytes() for name in files_under(folder / "access")},
        "kept": files_under(folder / "preservation"),
        "ingested": files_under(folder / "repository" / "Ingested"),
        "held": len(files_under(folder / "repository" / "Holdings")),
        "local": local_warcs(hirsel),
        "stages": [(each["name"], each["state"], each["notes"]) for each in statuses(hirsel)],
    }
