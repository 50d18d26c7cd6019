"""The JSON Schemas of files and messages. `make schemas` writes them to schemas/."""

import json
import sys
from pathlib import Path

import msgspec

from hirsel.shared.curation.exports.items import Item
from hirsel.shared.curation.exports.spider_items import SpiderItem
from hirsel.shared.jobs.describe import json_schemas
from hirsel.shared.runtime.messages import SCHEMAS


def schema_files() -> dict[str, str]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    models = SCHEMAS | {"result-item": Item, "spider-item": SpiderItem}
    schemas = json_schemas() | {name: dialect | msgspec.json.schema(model) for name, model in models.items()}
    return {f"{name}.schema.json": json.dumps(schema, indent=1) + "\n" for name, schema in schemas.items()}


if __name__ == "__main__":
    for name, text in schema_files().items():
        Path(sys.argv[1], name).write_text(text)
