"""Names of the fields by which a request chooses part of a list, in lower case and without separators."""

import re

POSITION = re.compile(
    r"(current|cur|next|start)?(page|paged|pg|seite|pagina|strona|sida|sayfa)(no|nr|num|number|index)?"
    r"|(next|end|start)?(cursor|offset)|(i?display)?start(row|index|at)?|skip|from|after|before|endrow"
    r"|(next)?pagetoken|continuation(token)?|searchafter"
)
SIZE = re.compile(r"\w*perpage|(page)?size|limit|(i?display)?length|rows|take|first|count|max(results)?|ppp")
ORDER = re.compile(r"(sort|order)(by|dir|direction|field|order|column)?|dir|sidx|sord")
