"""A real S3 server on loopback: SeaweedFS, which scripts/test installs from conda-forge."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness.engine import ROOT, free_port
from harness.wait import wait_for

KEY_ID, SECRET = "cee-tests", "a secret: with/odd+bytes"
BUCKET, PREFIX = "blobs", "of/cee"


def find_weed():
    program = shutil.which("weed", path=f"{ROOT}/build/seaweedfs/bin:{os.environ['PATH']}")
    if not program:
        pytest.skip("SeaweedFS is not installed; scripts/test installs it if there is micromamba")
    return program


class S3Server:
    """`settings` are those with which an engine uses it."""

    def __init__(self):
        program = find_weed()
        self.folder = Path(tempfile.mkdtemp(prefix="cee-s3-"))
        (self.folder / "keys.json").write_text(json.dumps({"identities": [{
            "name": "cee", "actions": ["Admin", "Read", "Write", "List"],
            "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET}]}]}))
        names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3")
                 for kind in ("", ".grpc")]
        ports = {}
        while len(set(ports.values())) < len(names):
            ports = {name: free_port() for name in names}
        self.port = ports["s3.port"]
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = [
            program, "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
            "-dir=.", "-s3", "-s3.config=keys.json", "-s3.port.iceberg=0",
            "-volume.minFreeSpace=1MiB",
            *(f"-{name}={port}" for name, port in ports.items())]
        self.ports = ports.values()
        self.settings = {"BLOB_URL": f"s3://{BUCKET}/{PREFIX}", "S3_ENDPOINT": self.url,
                         "AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET}

    def __enter__(self):
        def stores():
            assert self.process.poll() is None, self.log()
            self.call("PUT", f"/{BUCKET}")
            return all(self.call("PUT", f"/{BUCKET}/{name}", b"x")[0] == 200 for name in "ab")

        with (self.folder / "log").open("wb") as log:
            self.process = subprocess.Popen(self.command, cwd=self.folder, stdout=log, stderr=log,
                                            env={})
        with contextlib.ExitStack() as stack:
            stack.push(self)
            wait_for(stores, self.log, timeout=180)
            stack.pop_all()
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.folder)
        # It puts these in /tmp whatever it is told.
        for port in self.ports:
            for socket in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                socket.unlink()

    def log(self):
        return (self.folder / "log").read_text(errors="replace")[-4000:]

    def call(self, method, path, body=b""):
        """Gives the status and the body. The status is 0 if the server does not answer."""
        done = subprocess.run(
            ["curl", "--silent", "--noproxy", "*", "--max-time", "60", "--request", method,
             "--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"{KEY_ID}:{SECRET}",
             "--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "--write-out", "%{http_code}",
             *(["--data-binary", "@-"] if body else []), self.url + path],
            input=body, capture_output=True, check=False)
        return int(done.stdout[-3:]), done.stdout[:-3]

    def objects(self, digest=""):
        """The paths of all of the store's objects, or of those of one blob."""
        status, listing = self.call("GET", f"/{BUCKET}")
        assert status == 200, listing
        return [f"/{BUCKET}/{key}" for key in re.findall(
            rf"<Key>({PREFIX}/../{digest}[^<]*)</Key>", listing.decode())]
