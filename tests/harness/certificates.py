"""Certificate authorities, and the certificates that they sign, for one test run."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

NEW_KEY = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes")


def openssl(*args, stdin=b""):
    done = subprocess.run(["openssl", *map(str, args)], input=stdin, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@dataclass
class Certificate:
    path: Path
    key: Path
    issuer: Path

    def issue(self, name, alternative_names=None, days=2):
        """`alternative_names` is such as "DNS:localhost,IP:127.0.0.1". 0 days has expired."""
        issued = Certificate(self.path.with_name(f"{name}.crt"), self.path.with_name(f"{name}.key"),
                             self.path)
        names = ("-addext", f"subjectAltName={alternative_names}") if alternative_names else ()
        request = openssl("req", "-new", *NEW_KEY, "-subj", f"/CN={name}", *names,
                          "-keyout", issued.key)
        openssl("x509", "-req", "-CA", self.path, "-CAkey", self.key, "-days", days,
                "-copy_extensions", "copy", "-out", issued.path, stdin=request)
        return issued


def new_authority(folder, name):
    path = folder / f"{name}.crt"
    authority = Certificate(path, folder / f"{name}.key", path)
    openssl("req", "-x509", *NEW_KEY, "-subj", f"/CN={name}", "-days", 2,
            "-keyout", authority.key, "-out", path)
    return authority
