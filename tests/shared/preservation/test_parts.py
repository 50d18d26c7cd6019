"""ARKs, bags and merges."""

import io
import tarfile

import msgspec
import pytest

from hirsel.shared.base.errors import HirselError, InputError, TransientError
from hirsel.shared.preservation import arks
from hirsel.shared.preservation.access_indexes import Merged, Notice, merge_waiting
from hirsel.shared.preservation.bags import BadBag, unpack_bag, validate_bag
from hirsel.shared.preservation.sorted_files import merge_into
from hirsel.shared.runtime.settings import PreservationSettings, load_settings
from hirsel.shared.runtime.stores import open_store
from tests.support.web import response


def test_minted_arks_have_noids_check_character():
    assert arks.check_character("13030/xf93gt2") == "q"  # the example in NOID's manual
    minted = arks.mint(PreservationSettings(), 50)
    assert len(set(minted)) == 50
    for ark in minted:
        assert ark.startswith("ark:/99999/vdc")
        assert arks.check_character(ark[5:-1]) == ark[-1]


def test_an_outside_service_must_give_what_was_asked_for(web):
    site, names = web.site(), ["ark:/81055/vdc_100022535899.0x000001", "ark:/81055/vdc_100022535899.0x000002"]

    def ask(*given, status=200):
        body = f"<pii xmlns='urn:a'><list>{''.join(f'<ark> {each} </ark>' for each in given)}</list></pii>"
        site.routes["/pii/vdc?arks=2"] = response(body, "text/xml", status)
        return arks.mint(PreservationSettings(ark_service=site.url("/")), 2)

    assert ask(*names) == names
    assert site.hits[0].method == "POST"
    with pytest.raises(TransientError):
        ask(status=503)
    for wrong in (names[:1], names[:1] * 2, [names[0], "ark:/81055/../up"], ["<"]):
        with pytest.raises(HirselError) as refused:
            ask(*wrong)
        assert not isinstance(refused.value, TransientError)


def test_the_conformance_suites_bags_are_judged_rightly(data):
    def verdict(bag):
        try:
            validate_bag(bag)
        except BadBag:
            return "invalid"
        return "valid"

    bags = list(data.glob("bagit/*/*/*"))
    assert len(bags) > 20
    assert [bag for bag in bags if verdict(bag) != bag.parent.name] == []


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("../out", tarfile.REGTYPE),
        ("bag/../../out", tarfile.REGTYPE),
        ("other/file", tarfile.REGTYPE),
        ("bag/link", tarfile.SYMTYPE),
        ("bag/link", tarfile.LNKTYPE),
        ("bag/" + "a" * 300, tarfile.REGTYPE),
        ("bag/\udcff\n", tarfile.REGTYPE),
        ("bag/pipe", tarfile.FIFOTYPE),
    ],
)
def test_a_sip_unpacks_only_plain_files_into_its_bag(tmp_path, name, kind):
    member = tarfile.TarInfo(name)
    member.type, member.linkname = kind, "../out"
    with tarfile.open(tmp_path / "sip", "w:gz") as archive:
        archive.addfile(member, io.BytesIO())
    with pytest.raises(BadBag):
        unpack_bag(tmp_path / "sip", "bag", tmp_path / "into")
    assert [path.name for path in tmp_path.iterdir()] == ["sip"]


def test_a_merge_keeps_each_line_once_and_a_failed_one_changes_nothing(tmp_path):
    index = tmp_path / "index.cdx"
    index.write_bytes(b" CDX\nb\nd")
    merge_into(index, [b" CDX\n", b"a\n", b"d\n"], [b"c\n"])
    assert index.read_bytes() == b" CDX\na\nb\nc\nd\n"
    with pytest.raises(HirselError, match="out of order"):
        merge_into(index, [b"z\n", b"e\n"])
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b" CDX\na\nb\nc\nd\n"]


@pytest.mark.parametrize("step", ["_write", "_same_as"])
def test_a_merger_that_a_twin_and_the_checker_overtake_leaves_no_notice(tmp_path, monkeypatch, step):
    store, notices = open_store(tmp_path / "store", load_settings(environ={})), "notices/north/job"
    store.create()
    index = store.put("cdx/job.cdx", b"a line\n")
    store.put(f"{notices}.to-merge", msgspec.json.encode(Notice(index.key, index.sha512, {})))
    put, real = store.put, getattr(store, step)

    def after_a_twin(key, content):
        put(key, content)
        return put(key, content)

    def after_the_checker(*arguments):
        for suffix in (".to-merge", ".merged"):
            store.delete(notices + suffix)
        return real(*arguments)

    if step == "_same_as":
        monkeypatch.setattr(store, "put", after_a_twin)
    monkeypatch.setattr(store, step, after_the_checker)

    assert merge_waiting(store, "north", tmp_path / "access") == Merged(["job"])
    assert (tmp_path / "access/index.cdx").read_bytes() == b"a line\n"
    assert list(store.entries("notices", unfinished=True)) == []


@pytest.mark.parametrize(
    ("name", "value"),
    [("NAAN", "12"), ("ACCESS_NODES", "a,../b"), ("INSTITUTION", "two\nlines"), ("CHECKPOINT_EVERY", "soon")],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(InputError, match=f"HIRSEL_{name}"):
        load_settings(environ={f"HIRSEL_{name}": value})
