import pytest

from fair_envs import load_game


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("games")


@pytest.fixture(scope="session")
def load(folder):
    """Load a game from a file with this ending and this text or these bytes."""

    def load(suffix, content, *family, **options):
        path = folder / f"game{suffix}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_game(path, *family, **options)

    return load
