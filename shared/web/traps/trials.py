"""What is remembered of a likely view while it waits in the queue."""

from msgspec import Struct


class ViewTrial(Struct, frozen=True, omit_defaults=True):
    """How a page offered a link that was not yet known to be a mere view. It is judged again when its turn comes."""

    page_id: int = 0  # of the page's URL
    is_held: bool = False  # the page showed nothing new
    is_view: bool = False  # it is held, or is itself a variant of the page that led to it
    is_marked: bool = False
    is_noindex: bool = False
    is_extra: bool = False  # the page has several links to one other path, as a list of changes has
    is_sample: bool = False  # it tests its kind, which therefore cannot leave it out
    has_new_value: bool = False  # the link has a value that its path had not offered before
