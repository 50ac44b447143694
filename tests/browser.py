"""Real JupyterLab in a headless browser."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

PATIENCE = 120  # seconds
NOTEBOOK = "window.jupyterapp.shell.currentWidget"


def playwright():
    try:
        from playwright import sync_api
    except ImportError:
        sync_api = None
    if sync_api is None or shutil.which("chromium") is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("needs the playwright package, and chromium on PATH")
    sync_api.expect.set_options(timeout=PATIENCE * 1000)
    return sync_api


@contextmanager
def _server(tmp_path, folder):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    token = secrets.token_hex()
    options = [
        *("--no-browser", "--ip=127.0.0.1", f"--port={port}", "--expose-app-in-browser"),
        *("--ServerApp.port_retries=0", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    private = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = os.environ | {name: str(tmp_path / name.lower()) for name in private}
    settings = tmp_path / "jupyter_config_dir/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    # The default of JupyterLab 4.4 to 4.6. With it, ipykernel 7.0 to 7.3 use a second thread.
    (settings / "kernels-settings.jupyterlab-settings").write_text(
        '{"commsOverSubshells": "perCommTarget"}'
    )
    log = tmp_path / "server.log"
    with log.open("w") as output:
        server = subprocess.Popen(
            [sys.executable, "-m", "glcuda", "lab", str(folder), *options],
            env=environment | {"JUPYTER_TOKEN": token, "HISTFILE": str(tmp_path / "history")},
            stdout=output,
            stderr=output,
        )
    try:
        deadline = time.monotonic() + PATIENCE
        while "is running at" not in log.read_text("utf-8"):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text("utf-8")
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/?token={token}"
    finally:
        server.terminate()
        server.wait(PATIENCE)


@contextmanager
def jupyterlab(tmp_path, folder):
    """Yields a page that shows `glcuda lab folder`."""
    with playwright().sync_playwright() as driver, _server(tmp_path, folder) as address:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(PATIENCE * 1000)
        page.goto(address)
        yield page
        page.screenshot(path=tmp_path / "last.png")
        browser.close()


def go_to_cell(page, index):
    page.evaluate(f"{NOTEBOOK}.content.activeCellIndex = {index}")
    page.evaluate(f"{NOTEBOOK}.content.scrollToItem({index}, 'start')")
    return page.locator(f'.jp-Notebook .jp-Cell[data-windowed-list-index="{index}"]')


def retype_and_run(page, index, source):
    cell = go_to_cell(page, index)
    cell.locator(".cm-content").click()
    page.keyboard.press("Control+A")
    page.keyboard.insert_text(source)
    page.keyboard.press("Control+Enter")
    return cell.locator(".jp-OutputArea")
