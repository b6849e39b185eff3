from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """Public tables kept beside the checkout. Tests that need them skip where they are absent."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the public tables are absent")
    return folder
