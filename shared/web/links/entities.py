"""The entities that an XML document declares for itself, as drawing programs do in SVG."""

import re

MAX_ENTITY_USES = 10_000

_WINDOW = 64 * 1024
# Only plain-text entities. Those that name a file or another entity allow XXE and "billion laughs" attacks.
_DECLARATION = re.compile(r"""<!ENTITY\s++([\w.-]++)\s++(?:"([^"&<]{0,1024}+)"|'([^'&<]{0,1024}+)')""")
_IN_LINK = re.compile(r"""(?:href|src)\s*=\s*["'][^"'&]{0,2000}+&([\w.-]++);""")


def expand_entities(xml: str) -> tuple[str, bool]:
    """The expanded XML, and whether every entity in a link was expanded within MAX_ENTITY_USES."""
    declarations = reversed(_DECLARATION.findall(xml, 0, _WINDOW))  # the first declaration wins
    values = {name: (one or other).replace('"', "&quot;") for name, one, other in declarations}
    if not values:
        return xml, True
    xml, uses = re.subn(r"&([\w.-]++);", lambda use: values.get(use[1], use[0]), xml, count=MAX_ENTITY_USES)
    return xml, uses < MAX_ENTITY_USES or values.keys().isdisjoint(_IN_LINK.findall(xml))
