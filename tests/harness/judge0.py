"""Judge0's API, as its clients see it."""

import base64
import io
import zipfile

from harness.client import Client
from harness.wait import wait_for

BASH, C, PYTHON, MULTI_FILE = 46, 50, 71, 89


def encoded(content):
    return base64.b64encode(content.encode() if isinstance(content, str) else content).decode()


def zip_bytes(files):
    """A name may be a ZipInfo."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def zipped(files):
    """In base64, as `additional_files` takes it."""
    return encoded(zip_bytes(files))


class Judge0(Client):
    """Sends the key of `client` in X-Auth-Token."""

    def __init__(self, client, base_path="/judge0"):
        super().__init__(client.url + base_path)
        self.token = client.key

    def request(self, method, path, **options):
        headers = {"X-Auth-Token": self.token} if self.token else {}
        return super().request(method, path,
                               **options | {"headers": headers | options.get("headers", {})})

    def offer(self, language_id, source_code, query="", **fields):
        return self.post(f"/submissions?{query}",
                         json={"language_id": language_id, "source_code": source_code} | fields)

    def create(self, *args, **fields):
        response = self.offer(*args, **fields)
        assert response.status_code == 201, f"{response.status_code} {response.text}"
        return response.json()

    def judge(self, language_id, source_code, query="", **fields):
        """Waits, and gives every field. The wall limit is one that a busy machine meets."""
        return self.create(language_id, source_code, f"wait=true&fields=*&{query}",
                           **{"wall_time_limit": 20} | fields)

    def poll(self, token, query="fields=*", past_status=2):
        def probe():
            found = self.get_json(f"/submissions/{token}?{query}")
            return found if found["status"]["id"] > past_status else None
        return wait_for(probe, f"a status past {past_status}", 120)
