"""Tells from a URL whether it is the home page of a site, a folder, or an account on a platform."""

import re
from urllib.parse import urlsplit

from hirsel.shared.web.urls import registered_domain, site_host

_LANGUAGES = (
    "af am ar az be bg bn br bs ca cs cy da de el en eo es et eu fa fi fo fr fy ga gd gl gu he hi hr hu hy id is "
    "it ja ka kk kl km kn ko ku kw lb lo lt lv mi mk ml mn mr ms mt my nb ne nl nn no pa pl ps pt rm ro ru se si "
    "sk sl sq sr sv sw ta te th tl tr uk ur uz vi zh zu cym deu eng esp fra fre ger ita spa english cymraeg"
)
_LANGUAGE = rf"(?:{'|'.join(_LANGUAGES.split())})(?:[-_](?:[a-z]{{2}}|han[st]|latn|\d{{3}}))?"
_HOME = "index|default|home|homepage|home-page|main_page"
# These mean "home page" only as file names: a folder or an account could have such a name too.
_MAYBE_HOME = "main|start|welcome|front|frontpage|accueil|inicio|startseite|hauptseite|hafan|portada|etusivu"
_EXTENSION = r"\.(?:[sxp]?html?|php\d?|aspx?|jspx?|jsf|cfml?|cgi|pl|py|do|action|page)"
_INDEX_FILE = re.compile(
    rf"(?:(?:{_HOME}|{_MAYBE_HOME})(?:[._-](?:{_LANGUAGE}|\d|[a-z]))?|{_LANGUAGE}){_EXTENSION}(?:\.{_LANGUAGE})?"
)
_HOME_NAME = re.compile(_HOME)
_LANGUAGE_NAME = re.compile(_LANGUAGE)
# What content management systems put between a host and its home page.
_SCAFFOLDING = re.compile(
    rf"{_HOME}|{_MAYBE_HOME}|{_LANGUAGE}|{_INDEX_FILE.pattern}"
    "|cms|content|drupal|gb|guest|html|joomla|pages|portal|public|sitepages|us|web|wiki|wordpress|wp|wps|www"
)
# The path segment after one of these is an account name, even if it is "home" or "de".
_HOLDS_ACCOUNTS = re.compile(
    "[cgpru]|(?:account|author|blog|channel|group|member|org|profile|project|shop|site|user)s?|in|people|view"
)
_ACCOUNT_PARAMETER = re.compile(
    r"(?:account|blog|member|profile|shop|site|user)_?(?:id|name)?=.+|u(?:id)?=.+"
)
_ID_PARAMETER = re.compile(r"(?:id|name)=.+")


def folder_of_index(url: str) -> str | None:
    """The path of the folder that the URL is the home page of, such as `/docs/` for `/docs/index.html`."""
    *folders, name = urlsplit(url).path.partition(";")[0].split("/")
    name, parent = name.lower(), folders[-1].lower() if folders else ""
    if name.endswith(".aspx") and parent in ("pages", "sitepages") and _INDEX_FILE.fullmatch(name):
        folders.pop()  # SharePoint keeps a site's home page beside the site's other folders
    elif not (_INDEX_FILE.fullmatch(name) or (_HOME_NAME.fullmatch(name) and not _holds_accounts(parent))):
        return None
    return "/".join(folders) + "/"


def is_root(url: str) -> bool:
    return urlsplit(url).path in ("", "/") or folder_of_index(url) == "/"


def is_new_home(seed_url: str, landing: str) -> bool:
    """Whether a seed that redirects to `landing` should now cover that whole host."""
    if is_root(landing):
        return account_parameter(landing) is None
    if not is_root(seed_url):
        return False
    old, new = (site_host(urlsplit(url).hostname or "") for url in (seed_url, landing))
    if new == old or new.endswith(f".{old}") or _is_same_name(old, new):
        return True
    return _is_scaffolding(landing) and account_parameter(landing) is None


def account_path(landing: str) -> str:
    """The path of the account or section that has this home page: `/someone/` for `/someone/en/home`."""
    parts = urlsplit(landing)
    path = parts.path
    folder = folder_of_index(parts._replace(path=path.removesuffix("/")).geturl())
    if folder is None:
        return path
    *above, last = folder.removesuffix("/").split("/")
    is_translation = len(above) > 1 and _LANGUAGE_NAME.fullmatch(last.lower())
    return "/".join(above) + "/" if is_translation and not _holds_accounts(above[-1]) else folder


def account_parameter(url: str) -> str | None:
    """The part of the query that says whose page it is, such as `id=7` in `/profile.php?id=7`."""
    parts = urlsplit(url)
    is_profile = _holds_accounts(parts.path.rpartition("/")[2].partition(".")[0])
    for pair in parts.query.split("&"):
        if _ACCOUNT_PARAMETER.fullmatch(pair.lower()) or (is_profile and _ID_PARAMETER.fullmatch(pair)):
            return pair
    return None


def _holds_accounts(name: str) -> bool:
    return _HOLDS_ACCOUNTS.fullmatch(name.lower()) is not None


def _is_scaffolding(url: str) -> bool:
    names = urlsplit(url).path.partition(";")[0].lower().split("/")
    return all(_SCAFFOLDING.fullmatch(name) for name in names if name)


def _is_same_name(old: str, new: str) -> bool:
    """True for library.org and library.org.uk; false for someone.platform.org and someone.org, or IP addresses."""
    name = old.partition(".")[0]
    are_domains = registered_domain(old) == old and registered_domain(new) == new
    return are_domains and not name.isdigit() and name == new.partition(".")[0]
