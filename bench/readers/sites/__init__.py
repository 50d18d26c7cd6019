"""Sites on real libraries, each set up as its own documentation says.

Whatever a reader ought to see carries a marker, ITEM-..., or is one of the stage's pictures.
"""

from bench.readers.sites import galleries, lists, panels, routers, tables, viewers

EXHIBITS = {
    "datatables": tables.DATATABLES,
    "htmx": lists.HTMX,
    "bootstrap": panels.BOOTSTRAP,
    "select": panels.SELECT,
    "shoelace": panels.SHOELACE,
    "swiper": galleries.SWIPER,
    "photoswipe": galleries.PHOTOSWIPE,
    "vue-router": routers.VUE_ROUTER,
    "openseadragon": viewers.OPENSEADRAGON,
    "leaflet": viewers.LEAFLET,
}
