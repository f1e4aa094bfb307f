import os
import subprocess
import sys

import numba

from fair_envs.engine.native.compiler import specialised

HELPER = "from fair_envs.engine.numerics import kernel\nSTEP = {step}\n@kernel\ndef bump(x):\n    return x {op} STEP\n"
USER = "from agents.helper import bump\ndef twice(x):\n    return bump(bump(x))\n"
MAIN = """from agents.user import twice
from fair_envs.engine.numerics import compiled
print(compiled(twice)(5), sum(compiled(twice).stats.cache_hits.values()))"""


def test_an_edit_to_another_file_is_never_served_from_the_cache(tmp_path):
    package = tmp_path / "agents"  # only kernels in our own two packages are cached
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "user.py").write_text(USER)

    def answer(step, op):
        (package / "helper.py").write_text(HELPER.format(step=step, op=op))
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.check_output([sys.executable, "-c", MAIN], cwd=tmp_path, env=environment, text=True).split()

    assert [answer(1, "+"), answer(1, "+"), answer(2, "+"), answer(2, "*")] == [
        ["7", "0"],
        ["7", "1"],
        ["9", "0"],
        ["20", "0"],
    ]


def test_compiling_works_where_no_cache_can_be_written(monkeypatch):
    from fair_envs.engine.port import with_floor

    def refuse(self):
        raise PermissionError

    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", refuse)
    dispatcher = specialised(with_floor, with_floor, (), {})
    assert dispatcher(1.0, 0.5, 2) == 0.75
    assert dispatcher.stats.cache_path is None
