"""Sites that offer many views of little content, and sites whose content only looks like views."""

from itertools import product
from urllib.parse import parse_qsl, quote, urlencode

from tests.support.web import links, prose

NOINDEX = '<meta name="robots" content="noindex">'
FILTERS = {"farbe": ("rot", "grün", "blau"), "stoff": ("holz", "glas"), "ort": ("nord", "süd", "ost")}
GOODS = [dict(zip(FILTERS, each, strict=True)) for each in product(*FILTERS.values())]
NAMES = [f"{a}{b}t" for a in "bdfgklmn" for b in ("ar", "el", "im", "on", "us")]


def query_of(target):
    return dict(parse_qsl(target.partition("?")[2]))


def shop(target):
    """A list with filters, sort orders and an export, which make over 1,000 addresses."""
    if not target.startswith("/laden"):
        return prose(target)
    asked = query_of(target)
    kept = [
        n for n, each in enumerate(GOODS) if all(asked.get(name, each[name]) == each[name] for name in each)
    ]
    kept.sort(key=lambda n: prose(f"{n} {asked.get('folge')}", 2))
    start = int(asked.pop("seite", 0))
    choices = FILTERS | {"folge": ("preis", "name", "neu", "beliebt"), "ansicht": ("liste", "kacheln")}
    controls = "".join(
        f'<li><a href="?{urlencode(sorted((asked | {name: value}).items()))}">{value}</a> ({len(kept) // 2})'
        for name, values in choices.items()
        for value in values
    )

    def price(n):
        return "" if asked.get("ansicht") == "kacheln" else f"<td>{n},50"

    rows = "".join(
        f'<tr><td><a href="/ware/{NAMES[n]}">{prose(str(n), 3)}</a><td>Nr. {n}{price(n)}'
        for n in kept[start:][:10]
    )
    more = links(f"?{urlencode(asked | {'seite': 10})}") if len(kept) > 10 + start else ""
    return f"<h1>{len(kept)} Treffer {' und '.join(asked.values())}</h1><ul>{controls}</ul><table>{rows}</table>{more}"


def journal(target, printed=lambda name: ""):
    """A chain of pages. Each has a login form, a copy for printing, and a history that is worth having."""
    path, asked = target.partition("?")[0], query_of(target)
    login = links(f"/tor?ziel={quote(target, safe='')}")
    if path == "/tor":
        return f'<form>Kennwort <input type="password"></form>{login}'
    name = path[1:] or NAMES[0]
    if "verlauf" in asked:
        return NOINDEX + prose(f"history of {name}")
    onward = links(f"/{NAMES[min(NAMES.index(name) + 1, len(NAMES) - 1)]}")
    views = f'<a rel="nofollow" href="/{name}?druck=ja">Druck</a> <a href="/{name}?verlauf=ja">Verlauf</a>'
    extra = printed(name) if asked else ""
    return f'<link rel="canonical" href="/{name}"><p>{prose(name)}<p>{extra}<p>{views}<p>{onward}<p>{login}'


def grid(target):
    """Numbers for each station and year, on pages that are all noindex and canonical to the first."""
    asked = query_of(target)
    choices = {"station": NAMES[:6], "jahr": range(2001, 2007)}
    controls = links(
        *(f"?{urlencode(sorted((asked | {k: v}).items()))}" for k in choices for v in choices[k])
    )
    number = NAMES.index(asked["station"]) * 1000 + int(asked["jahr"]) % 97 if len(asked) == 2 else None
    text = f"Einwohner: {number}" if number else "Bitte beides wählen"
    chosen = "".join(f"<h2>{prose(value, 1)}</h2>" for value in asked.values())
    return f'{NOINDEX}<link rel="canonical" href="/daten">{chosen}<p>{text}<p>{controls}'


def long_list(target):
    """Its pages are noindex, canonical to the first and linked with nofollow, and half of them repeat."""
    page = int(query_of(target).get("page", 1))
    onward = f'<a rel="nofollow" href="?art=alle&page={min(page + 1, 30)}">Weiter</a>'
    head = NOINDEX * (page > 1) + '<link rel="canonical" href="/liste">'
    return f"{head}<p>{prose(str(page if page % 2 else 1))}<p>{onward}"


def shells(target):
    """Pages that are named by an id, and are all alike until a script fills them."""
    ids = range(30) if target == "/" else ()
    return '<link rel="canonical" href="/"><div id="app"></div>' + links(*(f"/?id={n}" for n in ids))


def wiki(target):
    """The markup of a German MediaWiki in /w/, with its articles in /wiki/."""
    if "Special:AllPages" in target:
        content = links("/wiki/Waise")
    else:
        content = links("/wiki/Moor", "/wiki/Spezial:Meine_Sprache/Heide")
    name = target.rpartition("/")[2] if target.startswith("/wiki/") else "Moor"
    tools = links(
        f"/w/index.php?title={name}&action=edit",
        f"/w/index.php?title={name}&action=history",
        f"/w/index.php?title={name}&diff=prev&oldid=7",
        f"/w/index.php?title=Spezial:Anmelden&returnto={name}",
        "/wiki/Spezial:Letzte_%C3%84nderungen",
        "/blog/",
    )
    return f"""<script>RLCONF={{"wgIsMainPage":{str(name == "Hauptseite").lower()}}}</script>
        <meta name="generator" content="MediaWiki 1.39.17"/>
        <link rel="EditURI" type="application/rsd+xml" href="/w/api.php?action=rsd"/>
        <li id="ca-nstab-main" class="selected"><a href="/wiki/{name}">Seite</a></li>
        <form><input type="hidden" name="title" value="Spezial:Suche"/></form>
        <div class="mw-parser-output">{prose(target)}{content}</div>{tools}"""
