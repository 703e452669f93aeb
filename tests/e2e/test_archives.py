"""A program sent as a zip or a tar. tests/unit/test_archive.c has the formats' details."""

import base64
import io
import stat
import tarfile
import zipfile

import pytest

from harness.engine import Engine
from harness.needs import require_stack
from harness.patient import patient_languages

PROJECT = {"main.py": "import lib.word\nprint(lib.word.WORD)", "lib/word.py": "WORD = 'packed'"}


@pytest.fixture(scope="module")
def engine():
    require_stack()
    with Engine(languages=patient_languages("python"), WARM_POOL_SIZE=2) as running:
        yield running


def content(buffer):
    return {"base64": base64.b64encode(buffer.getvalue()).decode()}


def zipped(files, modes=None):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            info = zipfile.ZipInfo(name)
            info.external_attr = (modes or {}).get(name, stat.S_IFREG | 0o644) << 16
            archive.writestr(info, data, zipfile.ZIP_DEFLATED)
    return content(buffer)


def tarred(files, mode="w", **special):
    """`special` describes one more entry, by the attributes of a TarInfo."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, text in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(text)
            archive.addfile(info, io.BytesIO(text.encode()))
        if special:
            archive.addfile(entry(**special))
    return content(buffer)


def entry(**attributes):
    info = tarfile.TarInfo()
    for name, value in attributes.items():
        setattr(info, name, value)
    return info


FORMS = {
    "zip": zipped(PROJECT),
    "tar": tarred(PROJECT),
    "tar.gz": tarred({f"./{name}": text for name, text in PROJECT.items()}, "w:gz"),
    "Windows": zipped({name.replace("/", "\\"): text.replace("\n", "\r\n")
                       for name, text in PROJECT.items()}),
    "macOS": zipped({f"project/{name}": text for name, text in PROJECT.items()}
                    | {"__MACOSX/project/._main.py": "\0", "project/.DS_Store": "\0"}),
    "GitHub": zipped({f"repo-main/{name}": text for name, text in PROJECT.items()}),
}
REFUSED = {
    "..": (zipped(PROJECT | {"../out.py": ""}), 400, "../out.py"),
    "absolute": (tarred(PROJECT | {"/etc/out": ""}), 400, "/etc/out"),
    "link": (tarred(PROJECT, name="up", type=tarfile.SYMTYPE, linkname="../x"), 400, '"up"'),
    "device": (tarred(PROJECT, name="disk", type=tarfile.BLKTYPE), 400, "device"),
    "too many": (zipped(PROJECT | {f"f{n}": "" for n in range(5000)}), 413, "4096"),
    "too large": (zipped(PROJECT | {"zeros": bytes(80 << 20)}), 413, "archive"),
    "no archive": ("print(1)", 400, "zip"),
}


@pytest.mark.parametrize("form", FORMS)
def test_an_archive_is_a_whole_program(engine, form):
    result = engine.run(language="python", archive=FORMS[form])
    assert (result["verdict"], result["stdout"]) == ("ok", "packed\n")


def test_code_and_files_win(engine):
    job = {"language": "python", "archive": FORMS["zip"]}
    assert engine.run(**job, files={"lib/word.py": "WORD = 'sent'"})["stdout"] == "sent\n"
    assert engine.run(**job, code="print('code')", entry="main.py")["stdout"] == "code\n"


@pytest.mark.backend
def test_execute_bits_and_inner_links_are_kept_for_every_test(engine):
    archive = zipped({"run": "#!/bin/sh\ncat alias; test -x data || rm run", "data": "plain",
                      "alias": "data"},
                     {"run": stat.S_IFREG | 0o755, "alias": stat.S_IFLNK | 0o777})
    result = engine.run(language="python", archive=archive, run_command="./run", tests=[{}, {}])
    assert [(test["verdict"], test["stdout"]) for test in result["tests"]] == [("ok", "plain")] * 2


@pytest.mark.parametrize("fault", REFUSED)
def test_a_bad_archive_is_refused_with_its_cause(engine, fault):
    archive, status, cause = REFUSED[fault]
    response = engine.post("/submit", json={"language": "python", "archive": archive})
    assert response.status_code == status and cause in response.json()["error"], response.text
