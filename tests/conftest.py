import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of public data sets, which is not part of the project."""
    if "ROADCAST_REFERENCE_DATA" not in os.environ:
        pytest.skip("set ROADCAST_REFERENCE_DATA to the folder of reference data")
    return Path(os.environ["ROADCAST_REFERENCE_DATA"]).resolve()


@pytest.fixture(scope="session", autouse=True)
def private_map_cache(tmp_path_factory):
    os.environ["ROADCAST_CACHE"] = str(tmp_path_factory.mktemp("maps"))
