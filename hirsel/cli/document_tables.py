"""The catalogue as rows, and as CSV or JSON."""

import csv
import json
from collections.abc import Iterable
from typing import Any, TextIO

from msgspec import structs

from hirsel.shared.curation.reports.tables import defused
from hirsel.shared.frontier.documents import DocumentRow
from hirsel.shared.rules.document_facts import Facts
from hirsel.shared.rules.document_kinds import file_name

COLUMNS = (
    *("url", "timestamp", "landing_url", "filename", "size", "media_type"),
    *Facts.__struct_fields__,
    *("job", "target", "state", "reason"),
)


def row_of(entry: DocumentRow) -> dict[str, Any]:
    values = structs.asdict(entry.sighting) | structs.asdict(entry.facts or Facts())
    values |= {"filename": file_name(entry.sighting.url), "job": entry.job_id, "target": entry.target_id}
    values |= {"state": entry.state, "reason": entry.reason}
    return {name: values[name] for name in COLUMNS}


def write_csv(entries: Iterable[DocumentRow], output: TextIO) -> None:
    writer = csv.writer(output)
    writer.writerow(COLUMNS)
    for row in map(row_of, entries):
        writer.writerow(defused("; ".join(v) if isinstance(v, tuple) else v) for v in row.values())


def write_json_lines(entries: Iterable[DocumentRow], output: TextIO) -> None:
    output.writelines(json.dumps(row_of(entry)) + "\n" for entry in entries)


def write_json(entries: Iterable[DocumentRow], output: TextIO) -> None:
    output.write('{"documents": [')
    for number, entry in enumerate(entries):
        output.write(("," if number else "") + "\n " + json.dumps(row_of(entry)))
    output.write("\n]}\n")


WRITERS = {".csv": write_csv, ".jsonl": write_json_lines, ".json": write_json}
