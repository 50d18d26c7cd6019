import json

import jsonschema
import msgspec
import pytest

from hirsel.schemas import schema_files
from hirsel.shared.runtime.messages import Captures, decode_captures, decode_uris
from tests.support.running import ROOT


def test_the_published_schemas_are_those_of_the_models():
    published = {path.name: path.read_text() for path in (ROOT / "schemas").iterdir()}
    assert published == schema_files(), "run `make schemas`"


def test_a_message_of_an_unknown_version_is_refused_by_schema_and_agent_alike():
    schema = json.loads(schema_files()["captures.schema.json"])
    jsonschema.validate(msgspec.to_builtins(Captures(1, [7])), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"version": 2, "captures": [7]}, schema)
    with pytest.raises(msgspec.ValidationError):
        decode_captures(b'{"version": 2, "captures": [7]}')


@pytest.mark.parametrize("field", ["parentUrlMetadata", "metadata"])
def test_shepherds_single_messages_are_read(field):
    message = {"url": "http://a.test/", "isSeed": True, field: {"heritableData": {"source": "tag"}}, "new": 1}
    (uri,) = decode_uris(json.dumps(message).encode()).uris
    assert (uri.url, uri.is_seed, uri.source) == ("http://a.test/", True, "tag")
