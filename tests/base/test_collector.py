import gc

import pytest

from roadcast.base.collector import collection_paused


def test_the_collector_is_left_as_it_was_found_even_after_an_error():
    with pytest.raises(KeyError), collection_paused():
        with collection_paused():
            pass
        assert not gc.isenabled()
        raise KeyError
    assert gc.isenabled()
