import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from shutil import which
from tempfile import TemporaryDirectory
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import psutil
import pytest

from glcuda import paths, system
from glcuda.cli import lab as lab_command
from glcuda.cli import start_page

# JupyterLab prints this when it has written its files and is ready.
URL = re.compile(r"paste one of these URLs:\s+(http://127.0.0.1:\d+)\S*\?(token=\w+)\s")


@contextmanager
def serving(variables, before=()):
    """Run `glcuda lab`, and give a function that sends it a request."""
    command = [*before, sys.executable, "-m", "glcuda", "lab", "--no-browser", "--ip", "127.0.0.1"]
    environment = os.environ | variables | {"PYTHONUNBUFFERED": "1"}
    with TemporaryDirectory() as folder, Path(folder, "log").open("wb") as log:
        lab = psutil.Popen(command, env=environment, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + 120
            while not (url := URL.search(text := Path(log.name).read_text("utf-8", "replace"))):
                assert lab.poll() is None and time.monotonic() < deadline, text
                time.sleep(0.2)

            def request(what, method="GET", body=None):
                data = None if body is None else json.dumps(body).encode()
                sent = Request(f"{url[1]}/{what}?{url[2]}", data, method=method)
                with build_opener(ProxyHandler({})).open(sent, timeout=60) as reply:
                    return json.loads(reply.read() or "null")

            yield request, text
        finally:
            with suppress(psutil.NoSuchProcess):
                for process in [*lab.children(recursive=True), lab]:
                    with suppress(psutil.NoSuchProcess):
                        process.terminate()
            lab.wait(60)


def test_lab_serves_the_learners_folder_with_this_environments_kernel(tmp_path):
    decoy = tmp_path / "user/kernels/python3/kernel.json"
    decoy.parent.mkdir(parents=True)
    decoy.write_text('{"argv": ["false"], "display_name": "decoy", "language": "python"}')
    settings = tmp_path / "config/lab/user-settings/@jupyterlab/docmanager-extension"
    settings.mkdir(parents=True)
    (settings / "plugin.jupyterlab-settings").write_text('{"autosave": false}')
    variables = {
        "JUPYTER_CONFIG_DIR": str(tmp_path / "config"),
        "HOME": str(tmp_path),
        "USERPROFILE": str(tmp_path),
        "JUPYTER_DATA_DIR": str(tmp_path / "user"),
        "JUPYTER_RUNTIME_DIR": str(tmp_path / "run"),
    }
    with serving(variables) as (get, _):
        server = json.loads(next(tmp_path.glob("run/jpserver-*.json")).read_text("utf-8"))
        assert server["root_dir"] == str(tmp_path / "glcuda-lessons")
        names = {entry["name"] for entry in get("api/contents")["content"]}
        assert names >= {"docs", "data", *(lesson.name for lesson in paths.lessons())}
        assert "ipykernel_launcher" in get("api/kernelspecs/python3")["spec"]["argv"]
        documents = get("lab/api/settings/@jupyterlab/docmanager-extension:plugin")
        assert documents["raw"] == '{"autosave": false}'
        viewers = documents["schema"]["properties"]["defaultViewers"]
        assert viewers["default"] == {"markdown": "Markdown Preview"}
        assert "/lab/tree/START.md" in next(tmp_path.glob("run/jpserver-*-open.html")).read_text(
            "utf-8"
        )


@pytest.mark.linux
@pytest.mark.parametrize(
    "prepare", ['"$1" -m glcuda copy ~/glcuda-lessons', ":"], ids=["complete copy", "no copy"]
)
@pytest.mark.slow
def test_lab_starts_on_a_full_disk_and_the_learner_can_free_space(tmp_path, prepare):
    own_mounts = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    mount = "mount -t tmpfs -o size=8m,nr_inodes=1000 disk ~"
    variables = {"HOME": str(tmp_path)}
    if not which("unshare") or subprocess.call([*own_mounts, mount], env=os.environ | variables):
        pytest.skip("needs the right to mount a small disk in a user namespace")
    # Neither a byte nor a file can be added, as on a real disk, where a folder needs a block.
    fill = """
        mkdir ~/.jupyter
        echo 'c.ContentsManager.hide_globs = ["big"]' >~/.jupyter/jupyter_server_config.py
        cd ~/glcuda-lessons || cd ~
        mkdir big; cat /dev/zero >big/film || true
        n=0; while true >big/$n; do n=$((n + 1)); done
    """
    script = f'{mount}; {prepare}; {fill}\n exec "$@"'
    with serving(variables, [*own_mounts, script, "sh"]) as (request, printed):
        assert f"no space left for {tmp_path}/glcuda-lessons" in printed
        listed = [entry["name"] for entry in request("api/contents")["content"]]
        assert "big" not in listed, "the user's configuration hides it"
        if "copy" in prepare:
            assert request(f"api/contents/{paths.lessons()[0].name}")["content"]["cells"]
        request("lab/api/workspaces/default", "PUT", {"data": {}, "metadata": {"id": "default"}})
        assert request("api/terminals", "POST", {})["name"]
        assert request("api/kernels", "POST", {})["id"]
        note = {"type": "file", "format": "text", "content": "x" * 100_000}
        with pytest.raises(HTTPError):
            request("api/contents/note.txt", "PUT", note)
        request("api/contents/big", "DELETE")
        assert request("api/contents/note.txt", "PUT", note)["size"] == 100_000
        (scratch,) = re.findall(r"(/\S+)/jpserver-\d+-open.html", printed.replace("file:", ""))
    assert not Path(scratch).exists()


def test_prepare_finds_the_page_and_keeps_the_users_configuration(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"JUPYTER_CONFIG_PATH": "mine"})
    assert "--ServerApp.default_url=/lab" in lab_command.prepare(tmp_path / "missing")
    assert os.environ["JUPYTER_CONFIG_PATH"].startswith(f"mine{os.pathsep}")
    (tmp_path / "START.md").write_text("my notes")
    assert "--ServerApp.default_url=/lab/tree/START.md" in lab_command.prepare(tmp_path)
    (tmp_path / "START.new.md").write_bytes(start_page.signed(b"the page"))
    assert "--ServerApp.default_url=/lab/tree/START.new.md" in lab_command.prepare(tmp_path)


def test_the_users_option_replaces_ours(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {"JUPYTER_RUNTIME_DIR": str(tmp_path)})
    monkeypatch.setattr(system, "become", sys.exit)
    monkeypatch.setattr(lab_command, "copy_course", lambda folder: None)
    with pytest.raises(SystemExit) as ended:
        lab_command.main([str(tmp_path), "--LabApp.default_url=/doc"])
    command = ended.value.code
    assert [word for word in command if "default_url" in word] == ["--LabApp.default_url=/doc"]
