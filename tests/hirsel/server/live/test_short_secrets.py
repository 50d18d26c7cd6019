from hirsel.shared.runtime.heartbeats.logs import Masker
from hirsel.shared.runtime.settings import load_settings


def test_a_short_secret_is_masked_as_a_whole_word(tmp_path):
    mask = Masker(load_settings(tmp_path, {"HIRSEL_S3_SECRET_KEY": "ewe"}))
    assert mask("The key 'ewe' is refused by fewer") == "The key 'xxxxx' is refused by fewer"
