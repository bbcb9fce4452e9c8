import pytest

from tests.support.kernel import stand_in


@pytest.fixture
def kernel():
    with stand_in() as kernel:
        yield kernel
