"""An edit as words to show, each the same, removed or added."""

from hirsel.shared.curation.changes.model import Words
from hirsel.shared.web.differences.edits import Edit

_EXCERPT_PARTS = 7
_BARE = 20  # characters, such as a cell of a table


def words_of(edit: Edit, *, around: int, longest: int) -> list[Words]:
    """With `around` characters on each side of what differs, and no more than `longest` of one stretch."""
    words: list[Words] = []
    done = 0
    for old, new in edit.swaps:
        same = edit.after[done : new.start]
        words += [
            Words("same", shortened(same, around if words else 0, around)),
            Words("removed", shortened(_with_space(edit.before, *old, new.start == new.end), longest, 0)),
            Words("added", shortened(new.of(edit.after), longest, 0)),
        ]
        done = new.end
    words.append(Words("same", shortened(edit.after[done:], around, 0)))
    return [each for each in words if each.text]


def excerpt_of(edit: Edit) -> list[Words]:
    words = words_of(edit._replace(swaps=edit.swaps[:_EXCERPT_PARTS]), around=40, longest=100)
    if edit.above and edit.before and edit.after and len(edit.after) <= _BARE:  # "14" alone says nothing
        words.insert(0, Words("same", f"{shortened(edit.above, 0, 40)} | "))
    return words if len(words) <= _EXCERPT_PARTS else [*words[:_EXCERPT_PARTS], Words("same", "…")]


def _with_space(line: str, start: int, end: int, is_only_removed: bool) -> str:
    """The new line has no space to set such words apart from their neighbours."""
    if is_only_removed and start and line[start - 1] == " ":
        start -= 1
    elif is_only_removed and not start and line[end : end + 1] == " ":
        end += 1
    return line[start:end]


def shortened(text: str, head: int, tail: int) -> str:
    return text if len(text) <= head + tail + 10 else f"{text[:head]}…{text[len(text) - tail :]}"
