"""Brozzler's `pdfs_only`."""

from tests.support.web import links

PDF = b"%PDF-1.4\n%%EOF\n"


def test_only_pdfs_and_the_pages_that_lead_to_them_are_kept(laptop, web):
    site = web.site()
    site.images("/logo.png")
    site.file("/minutes.pdf", PDF, "application/pdf")
    site.file("/download?id=7", PDF + b" ", "application/octet-stream")
    site.file("/budget.xlsx", b"PK", "application/octet-stream")
    site.file("/notes.txt", "notes", "text/plain")
    site.page("/papers", links("/minutes.pdf", "/download?id=7", "/budget.xlsx", "/notes.txt"))
    site.page("/", links("/papers") + "<img src=/logo.png>")

    laptop.run("crawl", laptop.job([site.url()], pdfs_only=True, render="never"))

    held = {url for (url,) in laptop.query("SELECT url FROM cdx WHERE status = 200")}
    assert held == {site.url(each) for each in ("/", "/papers", "/minutes.pdf", "/download?id=7")}
    assert laptop.outcomes() == ["complete"]
    assert "pdfs_only" in laptop.run("why", "job", site.url("/notes.txt")).stdout
