import json
import time

from tests.support.web import links, prose, response


def changes(hirsel, *words):
    return json.loads(hirsel.run("changes", "job", *words, "--json").stdout)


def fates(site, found):
    """Each listed page's path, with its fate and its cause."""
    return {
        page["url"].removeprefix(site.url("")): (fate, page["cause"])
        for fate in ("new", "gone", "changed", "unchecked")
        for page in found[fate]
    }


def publish_blog(site, posts, listed_apart=()):
    """`posts` maps names to their last sentences, the latest first. Every page has a clock and the latest posts."""
    latest = "".join(f'<li><a href="/{name}">All about {name}</a>' for name in list(posts)[:3])

    def page(title, markup):
        def answer(hit):
            extras = f"<div>Latest<ul>{latest}</ul></div><p>Request ID: {time.time_ns():x}"
            return response(f"<!doctype html><title>{title}</title><h1>{title}</h1>{markup}{extras}")

        return answer

    for name, sentence in posts.items():
        site.routes[f"/{name}"] = page(name, f"<p>{prose(name)}</p><p>{sentence}</p>")
    shown = "".join(
        f'<h2><a href="/{name}">All about {name}</a></h2><p>{text}</p>' for name, text in posts.items()
    )
    site.routes["/"] = page("Blog", shown + links(*listed_apart))


POSTS = {
    name: f"We saw 12 {name} today." for name in ("herons", "snipe", "curlews", "terns", "geese", "swans")
}
