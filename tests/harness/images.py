"""Throw-away images, and a real registry on loopback to pull them from."""

import contextlib
import io
import re
import subprocess
import tarfile
import uuid

from harness.client import Client
from harness.control import docker
from harness.engine import free_port
from harness.wait import wait_for

USER, PASSWORD = "puller", "a:b???>>>~~~"


def image_id(image: str) -> str:
    """Empty if there is no such image."""
    return docker("image", "inspect", "--format={{.Id}}", image, check=False).strip()


def unique_name():
    return f"test{uuid.uuid4().hex[:10]}"


def import_bare_image(image, *programs):
    """An image of the host's sh, these programs, their libraries, and /mark with its name."""
    programs = ("/bin/sh", *programs)
    libraries = {path for program in programs for path in re.findall(
        r"/\S+", subprocess.check_output(["ldd", program], text=True))}
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", dereference=True) as tar:
        for path in [*programs, *sorted(libraries)]:
            tar.add(path)
        mark = tarfile.TarInfo("mark")
        mark.size = len(image)
        tar.addfile(mark, io.BytesIO(image.encode()))
    docker("import", "-", image, stdin=archive.getvalue())


@contextlib.contextmanager
def bare_image(*programs):
    """The name of a new image from import_bare_image(), which is removed afterwards."""
    name = f"cee-{unique_name()}:latest"
    import_bare_image(name, *programs)
    try:
        yield name
    finally:
        docker("rmi", "--force", name)


def shell_language(image, **fields):
    """An entry of languages.json with none of the optional fields."""
    return {"image": image, "filename": "main.sh", "compile_command": "",
            "run_command": "sh main.sh", "timeout_ms": 60000, "memory_mb": 64,
            "health_check_command": "echo shell 1.2.3"} | fields


def table(output):
    """The rows of `cee images` or `cee verify`, by their first column."""
    return {row[0]: row[1:] for row in map(str.split, output.splitlines()[1:])}


class Registry:
    """Debian's docker-registry. Docker allows plain HTTP to loopback."""

    def __init__(self, folder, private=False):
        """A private one wants USER and PASSWORD."""
        self.address = f"127.0.0.1:{free_port()}"
        config = folder / "registry.yml"
        config.write_text(f"version: 0.1\n"
                          f"storage: {{filesystem: {{rootdirectory: '{folder}'}}}}\n"
                          f"http: {{addr: '{self.address}'}}\n")
        self.login = folder / "login"
        self.login.mkdir()
        if private:
            hashed = subprocess.check_output(
                ["perl", "-e", 'print crypt(shift, q($2y$05$) . "e" x 22)', PASSWORD], text=True)
            (folder / "users").write_text(f"{USER}:{hashed}\n")
            with config.open("a") as more:
                more.write(f"auth: {{htpasswd: {{realm: tests, path: '{folder}/users'}}}}\n")
        self.private = private
        self.process = subprocess.Popen(["docker-registry", "serve", config],
                                        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.references = []

    def __enter__(self):
        wait_for(lambda: Client(f"http://{self.address}").answers("/"), "the registry")
        if self.private:
            docker("--config", self.login, "login", "--username", USER, "--password-stdin",
                   self.address, stdin=PASSWORD.encode())
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()
        for reference in self.references:
            docker("rmi", "--force", reference, check=False)

    def publish(self):
        """Puts a new image here alone. Returns its reference by tag, and by digest."""
        name = f"{self.address}/{unique_name()}"
        import_bare_image(f"{name}:1")
        pushed = docker("--config", self.login, "push", f"{name}:1")
        digest = re.search(r"sha256:\w{64}", pushed).group()
        docker("rmi", f"{name}:1")
        self.references += [f"{name}:1", f"{name}@{digest}"]
        return self.references[-2:]
