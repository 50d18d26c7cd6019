"""Which of a page's links lead only to more views, going by what their parameters have done so far."""

from enum import Enum
from typing import NamedTuple

from hirsel.shared.web.traps.addresses import (
    UrlAndQuery,
    address,
    adds_a_filter,
    changed_names,
    choice_made,
    is_combination,
    is_description,
    is_export,
    is_other_format,
    names_an_item,
    variant_kind,
)
from hirsel.shared.web.traps.shapes import family
from hirsel.shared.web.traps.tallies import HostViews, ParameterTally, Subject
from hirsel.shared.web.traps.trials import ViewTrial

# A parameter is idle once the pages that it led to have scored this much in a row. See tallies.py.
KNOWN_VALUE_PATIENCE = 6
MARKED_PATIENCE = 16
NEW_VALUE_PATIENCE = 200
EARNED_PATIENCE = 3  # more, for each page with something new
SITE_PATIENCE = 60  # over all paths
SORT_PATIENCE = 3  # pages that a parameter has only put in another order, before it is left in mixes
SORTS_EARNED = 4  # more, for each page with something new
FIRST_SORTS = 16  # and before a choice that has been tried is left on any page
MANY_VIEWS = 24  # held pages of one path


class ViewReason(Enum):
    RULE = "the application's ready rule leaves them out"
    COMBINATION = "further mixes of sorts and filters only show what is held"
    RETURN = "they carry the address of a page that only shows what is held"
    SORT = "such links only put the same rows in another order"
    MISSING = "they lead to tools and filters of a page that does not exist"
    KIND = "such links gave only a form, or a copy of their page"


class ViewBranch(NamedTuple):
    name: str
    reason: ViewReason


def combinations_of(url: str) -> ViewBranch:
    return ViewBranch(f"{family(url)}*&*", ViewReason.COMBINATION)


def branch_at_its_turn(
    site: HostViews, subject: Subject, page_url: str, link: str, trial: ViewTrial
) -> ViewBranch | None:
    """The branch that leaves out a link that has waited, if any now does. `subject` is that of the link."""
    own, there = address(page_url), address(link)
    kind = site.kinds.left_kind(own, there, is_noindex=trial.is_noindex)
    if not kind and trial.is_extra and subject.has_plain:
        kind = variant_kind(there)
    if kind and not trial.is_sample and site.kinds.is_left(kind, is_noindex=trial.is_noindex):
        return ViewBranch(kind, ViewReason.KIND)
    if there.subject == own.subject:
        return branch_by_parameters(site, subject, page_url, link, trial)
    is_left = subject.is_list and subject.stale >= MANY_VIEWS and may_filter_another_list(there, trial)
    return combinations_of(link) if is_left else None


def may_filter_another_list(link: UrlAndQuery, trial: ViewTrial) -> bool:
    """Whether a view's link to another path mixes three parameters or more, none of which looks like an id."""
    return trial.is_view and len({name for name, _ in link.pairs}) > 2 and not names_an_item(link.pairs)


def branch_by_parameters(
    site: HostViews, subject: Subject, page_url: str, link: str, trial: ViewTrial
) -> ViewBranch | None:
    """The branch that leaves out a link for what it changes in its page's query. `subject` is that of the page."""
    if _is_mere_view(site, subject, page_url, link, trial):
        return combinations_of(page_url)
    own = address(page_url)
    if _is_known_sort(site, subject, own, address(link)):
        return ViewBranch(f"{own.host}: sort orders", ViewReason.SORT)
    return None


def _is_mere_view(site: HostViews, subject: Subject, page_url: str, link: str, trial: ViewTrial) -> bool:
    own, there = address(page_url), address(link)
    if _is_third_filter(site, subject, own, there):
        return True
    if not trial.is_held:
        return False
    if _says_it_again(own, there) or (
        subject.is_list and (_passes_on(own, there) or adds_a_filter(there, own))
    ):
        return True
    if not is_combination(page_url, link):
        return False
    is_deep = trial.is_noindex and len(own.pairs) > 1 and subject.rearranged >= MANY_VIEWS
    if is_deep and not trial.has_new_value and not adds_a_filter(own, there):
        return True  # each of its values was first offered by another page
    patience = _patience(subject, there, trial)
    return all(_is_idle(site, subject, name, patience) for name in changed_names(own, there))


def _is_third_filter(site: HostViews, subject: Subject, own: UrlAndQuery, link: UrlAndQuery) -> bool:
    """Whether the link adds an idle parameter to two others. Then it is left even if its page is new."""
    if not (
        subject.is_list and len(own.pairs) > 1 and link.subject == own.subject and adds_a_filter(own, link)
    ):
        return False
    return all(_is_idle(site, subject, name, KNOWN_VALUE_PATIENCE) for name in changed_names(own, link))


def _is_known_sort(site: HostViews, subject: Subject, own: UrlAndQuery, link: UrlAndQuery) -> bool:
    """Whether the link's parameters have kept showing the very same rows in another order, here or on other lists."""
    choice, names = choice_made(own, link), changed_names(own, link)
    if not choice or any(subject.names.get(name, ParameterTally()).new for name in names):
        return False
    tallies = (site.sorts.get(name, ParameterTally()) for name in names)
    score = min(each.score - SORTS_EARNED * each.new for each in tallies)
    tried = site.sorts.get(choice, ParameterTally())
    if own.pairs & link.pairs and score >= SORT_PATIENCE:
        return not tried.new
    return score >= FIRST_SORTS and tried.score > 0 and not tried.new


def _patience(subject: Subject, link: UrlAndQuery, trial: ViewTrial) -> int:
    if trial.has_new_value:
        return MARKED_PATIENCE if trial.is_marked else NEW_VALUE_PATIENCE
    is_deep = subject.is_list and len(link.pairs) + link.is_paged > 2
    return 0 if is_deep or subject.is_worn_out else KNOWN_VALUE_PATIENCE


def _is_idle(site: HostViews, subject: Subject, name: str, patience: int) -> bool:
    """The more that a parameter has given, the longer it is given to do so again."""
    here, anywhere = subject.names.get(name, ParameterTally()), site.names.get(name, ParameterTally())
    if here.score >= patience + min(EARNED_PATIENCE * here.new, NEW_VALUE_PATIENCE):
        return True
    is_idle_elsewhere = anywhere.score >= SITE_PATIENCE + 4 * EARNED_PATIENCE * anywhere.new
    return patience <= KNOWN_VALUE_PATIENCE and not here.new and is_idle_elsewhere


def _says_it_again(own: UrlAndQuery, link: UrlAndQuery) -> bool:
    return link.says_twice and link.subject == own.subject and link.pairs == own.pairs and not link.is_paged


def _passes_on(own: UrlAndQuery, link: UrlAndQuery) -> bool:
    """Whether the link asks for this same selection elsewhere or in another format, as an export or a feed does."""
    has_same_filters = link.subject != own.subject and len(link.pairs & own.pairs) > 1
    return has_same_filters or is_other_format(own, link) or is_export(own, link) or is_description(own, link)
