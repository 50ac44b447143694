import nbformat
import pytest

import glcuda
from glcuda import backend, paths, system


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    return min(system.cores(), 6)


def pytest_addoption(parser):
    parser.addoption("--alone", action="store_true", help="run the tests that fault on a GPU")
    parser.addoption("--slow", action="store_true", help="run the slow tests too")


def pytest_collection_modifyitems(config, items):
    """One process's fault can reset the OpenGL contexts of all others on the same GPU."""
    if config.getoption("alone") and hasattr(config, "workerinput"):
        raise pytest.UsageError("--alone cannot be used with -n")
    on_gpu, chosen, others = backend.choice().name == "gpu", [], []
    for item in items:
        runs_alone = on_gpu and item.get_closest_marker("faults") is not None
        (chosen if runs_alone == config.getoption("alone") else others).append(item)
    config.hook.pytest_deselected(items=others)
    items[:] = chosen


def pytest_runtest_setup(item):
    for marker, needed in (("gpu", "gpu"), ("simulator", "cpu")):
        if item.get_closest_marker(marker) and backend.choice().name != needed:
            pytest.skip(f"needs the {needed} back end")
    if item.get_closest_marker("slow") and not item.config.getoption("slow"):
        pytest.skip("needs --slow")
    if item.get_closest_marker("linux") and system.WINDOWS:
        pytest.skip("needs Linux")


@pytest.fixture
def ctx():
    return glcuda.context()


@pytest.fixture(params=paths.lessons(), ids=lambda path: path.stem)
def lesson(request):
    return request.param


@pytest.fixture
def write_notebook(tmp_path):
    def write(*sources, name="90_scratch.ipynb"):
        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / name)
        return tmp_path / name

    return write
