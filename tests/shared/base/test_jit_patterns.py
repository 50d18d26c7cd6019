"""Patterns run by PCRE2 give what Python's own engine would."""

import pcre2
import pytest

from hirsel.shared.base.jit_patterns import JitPattern, JitTextPattern


@pytest.mark.parametrize(
    ("text", "found"),
    [
        pytest.param(b"a=1 b= c=\xff3", [b"a:1", b"b:", b"c:\xff3"], id="unset groups and invalid UTF-8"),
        pytest.param(b"\0a\0=\0\0\x31\0", [b"a:1"], id="NULs"),
        pytest.param(b"a=$1\\n", [b"a:$1\\n"], id="text like a template"),
        pytest.param(b"nothing", [], id="no match"),
    ],
)
def test_all_matches(text, found):
    assert JitPattern(rb"(\w)=(\S+)?").findall(text, b"$1:$2") == found


def test_words_are_unicodes_and_a_lone_surrogate_is_no_fault():
    word = JitTextPattern(r"\bmay\b")
    assert word.sub("-", "may émay may \ud800") == "- émay - ?"
    assert not word.is_in("mayé")


def test_it_works_where_machine_code_is_forbidden(monkeypatch):
    def refuse(_):
        raise pcre2.LibraryError(-48)

    monkeypatch.setattr(pcre2.Pattern, "jit_compile", refuse)
    assert JitPattern(rb"a(\d)").findall(b"a1 a2") == [b"1", b"2"]
