from contextlib import closing

import pytest

from tests.shared.web.http.servers import Rig


@pytest.fixture
def rig(tmp_path):
    with closing(Rig(tmp_path)) as rig:
        yield rig
