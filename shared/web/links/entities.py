"""The entities that an XML document declares for itself, as drawing programs do in SVG."""

import re

MAX_ENTITY_USES = 10_000

_WINDOW = 64 * 1024
# Plain text alone: an entity that names a file or another entity is how a small document does harm.
_DECLARATION = re.compile(r"""<!ENTITY\s++([\w.-]++)\s++(?:"([^"&<]{0,1024}+)"|'([^'&<]{0,1024}+)')""")
_IN_LINK = re.compile(r"""(?:href|src)\s*=\s*["'][^"'&]{0,2000}+&([\w.-]++);""")


def expand_entities(xml: str) -> tuple[str, bool]:
    """Also says whether every link was expanded before the limit."""
    declarations = reversed(_DECLARATION.findall(xml, 0, _WINDOW))  # the first of a name counts
    values = {name: (one or other).replace('"', "&quot;") for name, one, other in declarations}
    if not values:
        return xml, True
    xml, uses = re.subn(r"&([\w.-]++);", lambda use: values.get(use[1], use[0]), xml, count=MAX_ENTITY_USES)
    return xml, uses < MAX_ENTITY_USES or values.keys().isdisjoint(_IN_LINK.findall(xml))
