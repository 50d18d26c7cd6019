"""A blog that repeats its posts as WordPress does. Its markup names no menu or footer."""

import html
import io
import json
import random
from urllib.parse import quote

from PIL import Image

from tests.support.web import links, prose, response

FOOTER = "This blog is kept by the friends of the river, who welcome letters from all of their readers."
SECRET = "Councillor Müller’s “gift” of twelve thousand pounds went & bought a boat"


def photo(seed, size, crop=None):
    small = Image.frombytes("RGB", (8, 5), random.Random(seed).randbytes(120))
    picture = small.resize((800, 500), Image.Resampling.BICUBIC).crop(crop).resize(size)
    picture.save(file := io.BytesIO(), "JPEG", quality=60)
    return file.getvalue()


def body_of(name):
    return f"{SECRET if name == 'gift' else prose(name, 12)}. {prose(f'{name} more', 30)}."


def publish(site, *posts):
    """The first post is the newest."""
    latest = "".join(f'<div><a href="/{name}/">News of the {name}</a></div>' for name in posts[:3])

    def page(path, title, content):
        menu = links("/", "/feed", "/api", "/pages.xml")
        top = f"<title>{title} – Riverside</title><div><img src=/logo.jpg>{menu}</div>"
        site.file(path, f"{top}{content}<div>{latest}</div><div>{FOOTER}</div>", "text/html; charset=utf-8")

    def excerpt(name):
        opening = html.escape(" ".join(body_of(name).split()[:11]))
        return f'<h2><a href="/{name}/">News of the {name}</a></h2><p>{opening} […]</p>'

    site.file("/logo.jpg", photo("logo", (160, 100)), "image/jpeg")
    page("/", "Home", "".join(map(excerpt, posts)) + links("/gallery"))
    page("/gallery", "Gallery", "".join(f"<img src=/thumbs/{name}.jpg>" for name in posts))
    for name in posts:
        oembed = f"/oembed?url={quote(site.url(f'/{name}/'), safe='')}"
        text = f"<h1>News of the {name}</h1><p>{html.escape(body_of(name))}</p>"
        page(
            f"/{name}/", f"News of the {name}", f"{text}<img src=photo.jpg>{links(oembed, f'/print/{name}')}"
        )
        site.file(f"/print/{name}", f"<p>{html.escape(body_of(name))}</p>", "text/html; charset=utf-8")
        site.file(oembed, json.dumps({"title": f"News of the {name}"}), "application/json")
        site.file(f"/{name}/photo.jpg", photo(name, (400, 250)), "image/jpeg")
        site.file(f"/thumbs/{name}.jpg", photo(name, (60, 60), (150, 0, 650, 500)), "image/jpeg")
    items = (f"<item><description>{html.escape(html.escape(body_of(n)))}</description></item>" for n in posts)
    addresses = (f"<url><loc>{site.url(f'/{name}/')}</loc></url>" for name in posts)
    site.file("/pages.xml", f"<urlset>{''.join(addresses)}</urlset>", "application/xml")
    site.file("/feed", f"<rss><channel>{''.join(items)}</channel></rss>", "application/rss+xml")
    site.routes["/api"] = response(json.dumps([f"<p>{body_of(n)}</p>\n" for n in posts]), "application/json")
