"""`cee images`, foreign images, and the recipes of docs/add-a-language.md."""

import json
import os
import re
import shutil
import subprocess

import pytest

from harness.control import docker, docker_host
from harness.engine import BACKEND, CEE, ROOT, cee, environment, shipped_languages, write_languages
from harness.images import (PASSWORD, USER, Registry, image_id, import_bare_image, shell_language,
                            table, unique_name)
from harness.wait import wait_for

pytestmark = pytest.mark.slow

MANUAL = (ROOT / "docs" / "add-a-language.md").read_text()
READ_MARK = "read -r mark </mark; echo \"$mark\""


@pytest.fixture(autouse=True)
def on_docker(request, monkeypatch):
    """Images are Docker's, whichever backend the other tests run on."""
    if not request.node.get_closest_marker("backend"):
        monkeypatch.setenv("SANDBOX_BACKEND", "docker")


@pytest.fixture
def configure(tmp_path):
    """Writes a languages.json, and returns the setting that names it."""
    return lambda **languages: {"LANGUAGES_CONFIG": write_languages(tmp_path, languages)}


@pytest.fixture
def new_name():
    """Makes names for images cee-NAME that are removed afterwards."""
    names = []
    yield lambda: names.append(unique_name()) or names[-1]
    for name in names:
        docker("rmi", "--force", f"cee-{name}:latest", check=False)


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    if not shutil.which("docker-registry"):
        pytest.skip("docker-registry is not installed")
    with Registry(tmp_path_factory.mktemp("registry")) as running:
        yield running


def write_dockerfile(folder, name, text):
    (folder / name).mkdir(exist_ok=True)
    (folder / name / "Dockerfile").write_text(text)


@pytest.mark.backend
def test_any_image_runs_jobs(start_engine, configure, new_name, tmp_path):
    """Stock Debian with its perl, and an image that has a shell but not even /tmp or /etc."""
    bare = f"cee-{new_name()}:latest"
    import_bare_image(bare)
    languages = {
        "bare": shell_language(bare),
        "perl": shell_language("cee-debian:latest", filename="a.pl", run_command="perl ./b.pl",
                               compile_command="perl -c a.pl && cp a.pl b.pl")}
    roots = {"NATIVE_ROOTFS_DIR": tmp_path / "roots"}
    if BACKEND == "native":
        cee("images", "export", "all", **configure(**languages), **roots)
    engine = start_engine(languages=languages, **roots)
    assert engine.run(language="bare", code=f"{READ_MARK} >/tmp/x; {READ_MARK}")["stdout"] == (
        f"{bare}\n")
    assert engine.run(language="perl", code="print uc <STDIN>", stdin="abc")["stdout"] == "ABC"
    assert engine.run(language="perl", code="print (")["verdict"] == "compile_error"
    wait_for(lambda: engine.get_json("/languages")[0]["version"] == "shell 1.2.3", "the version")


def test_a_language_is_refused_until_its_image_is_built(start_engine, new_name, tmp_path):
    name = new_name()
    # More than a worker looks for at once.
    engine = start_engine(languages={"old": shell_language("cee-debian:latest"),
                                     name: shell_language(f"cee-{name}:latest")} | {
        f"more{number}": shell_language("cee-absent:latest") for number in range(30)})
    job = {"language": name, "code": "cat /etc/cee-version"}
    refusal = engine.post("/submit", json=job)
    assert refusal.status_code in (400, 503)
    assert f"cee-{name}:latest" in refusal.text and f"cee images build {name}" in refusal.text
    assert [entry["available"] for entry in engine.get_json("/languages")] == [True] + 31 * [False]
    listed = table(engine.cee("images", "list").stdout)
    assert listed[name][:3] == ["missing", "-", "-"]
    assert int(listed["old"][2]) > 10 and listed["old"][3] == "MB"

    write_dockerfile(tmp_path, name, "FROM cee-base:latest\nCOPY cee-version /etc/\n")
    (tmp_path / name / "cee-version").write_text("7.1\n")
    (tmp_path / name / "cee-version").chmod(0o600)
    engine.cee("images", "build", "--dir", tmp_path, name)
    wait_for(lambda: engine.get_json("/languages")[1]["available"], "the worker to see the image")
    assert engine.get_json("/languages")[1]["version"] == "7.1"
    assert engine.run(**job)["stdout"] == "7.1\n"


@pytest.mark.parametrize("change, field", [
    ({"timeout_ms": "soon"}, "timeout_ms"), ({"run_command": ""}, "run_command"),
    ({"filename": "../x"}, "filename"), ({"image": None}, "image")])
def test_a_faulty_entry_stops_start_up(start_engine, change, field):
    engine = start_engine(wait=False, languages={"odd": shell_language("cee-odd") | change})
    assert engine.process.wait(timeout=60) != 0
    assert re.search(f"odd.*{field}", engine.log())


def test_build_redoes_only_what_changed(configure, new_name, tmp_path):
    child, parent = new_name(), new_name()
    settings = configure(child=shell_language(f"cee-{child}"))
    write_dockerfile(tmp_path, child, f"FROM cee-{parent}:latest\n")

    def build(parent_text):
        write_dockerfile(tmp_path, parent, f"FROM cee-base:latest\nENV TEXT={parent_text}\n")
        progress = cee("images", "build", "--dir", tmp_path, "child", **settings).stderr
        return re.findall(r"building cee-(test\w+)", progress)

    assert build("one") == [parent, child]
    assert build("one") == []
    old = image_id(f"cee-{child}")
    assert build("two") == [parent, child]
    docker("rmi", old, check=False)
    (tmp_path / parent / "checks").mkdir()
    for unbuilt in ("checks/checks.json", "about.json"):
        (tmp_path / parent / unbuilt).write_text("{}")
    assert build("two") == []
    assert "TEXT=two" in docker("image", "inspect", f"cee-{child}")


def test_build_goes_on_past_what_it_cannot_build(configure, new_name, tmp_path):
    good, broken, needy, loop = new_name(), new_name(), new_name(), new_name()
    for name in (good, needy):
        write_dockerfile(tmp_path, name, "FROM cee-base:latest\n")
    write_dockerfile(tmp_path, broken, "FROM cee-base:latest\nRUN expr 40 + 2 && false\n")
    write_dockerfile(tmp_path, loop, f"FROM cee-{loop}:latest\n")
    languages = {"good": shell_language(f"cee-{good}"), "foreign": shell_language("debian:13"),
                 "needy": shell_language(f"cee-{needy}", requires="absent-tool")}

    def build(*names):
        return cee("images", "build", "--dir", tmp_path, *names, check=False,
                   **configure(**languages))

    assert build("needy").returncode == 1
    languages |= {"broken": shell_language(f"cee-{broken}"), "loop": shell_language(f"cee-{loop}")}
    done = build("broken,loop", "good")
    assert done.returncode == 1 and f"{broken}: 42" in done.stderr
    assert "built from itself" in done.stderr
    assert image_id(f"cee-{good}") and not image_id(f"cee-{broken}")

    del languages["broken"], languages["loop"]
    done = build("all")
    assert done.returncode == 0 and not image_id(f"cee-{needy}")
    assert "needy: skipped" in done.stderr and "needs absent-tool" in done.stderr
    assert "cee images pull foreign" in done.stderr


def test_an_interrupted_build_leaves_nothing_running(new_name, tmp_path):
    name = new_name()
    write_dockerfile(tmp_path, name, f"FROM cee-base:latest\nRUN sleep 100 # {name}\n")

    def building():
        return name in docker("ps", "--no-trunc", "--format={{.Command}}")

    with subprocess.Popen([ROOT / "images" / "build", "--dir", tmp_path, name],
                          env=os.environ | {"DOCKER_HOST": docker_host()}) as build:
        wait_for(building, "the build to start", interval=0.2)
        build.terminate()
    wait_for(lambda: not building(), "the build to end", interval=0.2)
    assert not image_id(f"cee-{name}")


@pytest.mark.parametrize("args, message", [
    (["polish"], "none of list"), (["build"], "name the languages"),
    (["build", "klingon"], "python"),
    (["list", "--refresh"], "option of build"), (["build", "--dir"], "needs a value")])
def test_a_wrong_command_is_explained(args, message):
    done = cee("images", *args, check=False)
    assert done.returncode == 2 and message in done.stderr


def test_export_is_listed_and_not_repeated(configure, new_name, tmp_path):
    image = f"cee-{new_name()}:latest"
    import_bare_image(image)
    settings = configure(bare=shell_language(image)) | {
        "SANDBOX_BACKEND": "native", "NATIVE_ROOTFS_DIR": tmp_path / "roots"}
    assert table(cee("images", **settings).stdout)["bare"][:2] == ["not", "exported"]
    assert "bare: exported" in cee("images", "export", "bare", **settings).stderr
    assert "up to date" in cee("images", "export", "bare", **settings).stderr
    no_docker = {"DOCKER_HOST": f"unix://{tmp_path}/absent.sock"}
    assert table(cee("images", **settings, **no_docker).stdout)["bare"][0] == "ready"


def test_pull_by_tag_and_by_digest(registry, configure):
    (tagged, _), (_, pinned) = registry.publish(), registry.publish()
    settings = configure(tagged=shell_language(tagged), pinned=shell_language(pinned),
                         **shipped_languages("lua"))
    progress = cee("images", "pull", "all", **settings).stderr
    assert image_id(tagged) and image_id(pinned)
    assert re.search("^tagged: ", progress, re.MULTILINE) and "lua: skipped" in progress
    assert cee("verify", "tagged", "pinned", **settings).stdout.count(" ok ") == 2


def test_pull_from_a_private_registry(configure, start_engine, tmp_path):
    with Registry(tmp_path, private=True) as registry:
        first, second, third = (registry.publish()[0] for _ in range(3))
        settings = configure(first=shell_language(first), second=shell_language(second))

        def pull(name, config, **more):
            (tmp_path / "config.json").write_text(json.dumps(config))
            return cee("images", "pull", name, check=False, DOCKER_CONFIG=tmp_path,
                       **settings | more).stderr

        login = json.loads((registry.login / "config.json").read_text())["auths"][registry.address]
        assert "no basic auth credentials" in pull("first", {"auths": {"other.test": login}})
        pull("first", {"auths": {f"http://{registry.address}/v2/": login}})
        assert image_id(first)

        helper = tmp_path / "docker-credential-tests"
        helper.write_text(f"""#!/bin/sh
            echo a warning >&2
            [ "$1 $(cat)" = "get {registry.address}" ] &&
                echo '{json.dumps({"Username": USER, "Secret": PASSWORD})}'""")
        helper.chmod(0o755)
        assert "docker-credential-absent failed" in pull("second", {"credsStore": "absent"})
        path = f"{tmp_path}:{os.environ['PATH']}"
        pull("second", {"credHelpers": {registry.address: "tests"}}, PATH=path)
        assert image_id(second)

        engine = start_engine(PRE_PULL_IMAGES=True, DOCKER_CONFIG=tmp_path, PATH=path,
                              languages={"third": shell_language(third)})
        wait_for(lambda: image_id(third), engine.log)
        assert PASSWORD not in engine.log()
        engine.stop()


def test_a_language_for_x86_alone_is_skipped_on_arm(tmp_path):
    (tmp_path / "uname").write_text("#!/bin/sh\necho aarch64")
    (tmp_path / "uname").chmod(0o755)
    done = subprocess.run([ROOT / "images/build", "--check", "julia", "bash"], text=True,
                          capture_output=True, check=True,
                          env=environment(PATH=f"{tmp_path}:{os.environ['PATH']}"))
    assert "skipped julia, which is only for x86-64" in done.stderr and "ready: bash" in done.stderr


def test_a_wrong_digest_is_refused(registry, configure):
    (tagged, _), (_, other) = registry.publish(), registry.publish()
    docker("pull", tagged)
    settings = configure(wrong=shell_language(f"{tagged}@{other.partition('@')[2]}"))
    done = cee("images", "pull", "wrong", check=False, **settings)
    assert done.returncode == 1 and other.partition("@")[2] in done.stderr
    assert "FAILED" in cee("verify", check=False, **settings).stdout


def test_a_worker_pulls_the_languages_it_is_told_to(registry, start_engine):
    (tagged, pinned), (unwanted, _) = registry.publish(), registry.publish()
    engine = start_engine(PRE_PULL_IMAGES=True, PRE_PULL_LANGUAGES="gone,wanted", languages={
        "gone": shell_language(f"{registry.address}/gone:1"), "wanted": shell_language(pinned),
        "unwanted": shell_language(unwanted)})
    wait_for(lambda: engine.get_json("/languages")[1]["available"], engine.log)
    assert engine.run(language="wanted", code=READ_MARK)["stdout"] == f"{tagged}\n"
    assert not image_id(unwanted)
    assert pinned in engine.log() and "/gone:1" in engine.log()


def follow_recipe(heading, folder_name, name, folder):
    """Does what a section of the manual says, for an image of another name. Returns its entry."""
    section = MANUAL.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    for prefix in ("cee-", "my-images/"):
        section = section.replace(prefix + folder_name, prefix + name)
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL))
    path = folder / re.search(r"`(my-images/\S+/Dockerfile)`", section).group(1)
    path.parent.mkdir(parents=True)
    path.write_text(blocks["dockerfile"])
    languages = json.loads("{" + blocks["json"] + "}")
    config = write_languages(folder, languages)
    subprocess.run(["sh", "-ec", blocks["sh"]], cwd=folder, check=True, env=environment(
        PATH=f"{CEE.parent}:{os.environ['PATH']}", LANGUAGES_CONFIG=config))
    return languages


def test_the_recipe_for_a_new_language(start_engine, new_name, tmp_path):
    engine = start_engine(
        languages=follow_recipe("In your own installation", "rexx", new_name(), tmp_path))
    result = engine.run(language="regina", code="say reverse(linein())", stdin="stop\n")
    assert result["stdout"] == "pots\n"
    assert engine.get_json("/languages")[0]["version"].startswith("3.")


def test_the_recipe_for_a_library(start_engine, new_name, tmp_path):
    engine = start_engine(
        languages=follow_recipe("Add a library", "python-numpy", new_name(), tmp_path))
    result = engine.run(language="python", code="import numpy; print(numpy.eye(3).trace())")
    assert result["stdout"] == "3.0\n"
