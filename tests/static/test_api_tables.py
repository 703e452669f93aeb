"""docs/api.md and openapi.json, against the program's tables."""

import re

import pytest

from harness.api import routes
from harness.engine import ROOT, table
from harness.openapi import OPERATIONS, SPEC, jsonschema, named, strict, validate

PAGE = (ROOT / "docs/api.md").read_text()
SERVED_BY_NGINX = {"/", "/playground/", "/playground/dashboard.html", "/dashboard/"}


def section(title):
    return re.search(rf"^## {title}\n(.*?)(?=^#|\Z)", PAGE, re.S | re.M)[1]


def test_routes_match_the_table():
    needs = {"PUBLIC": "nothing", "TENANT": "key", "OPERATOR": "operator"}
    assert re.findall(r"^\| `([A-Z]+) (\S+)` \| (\w+) \|", section("Routes"), re.M) == [
        (route.method, route.path, needs[route.access]) for route in routes()]


def test_errors_match_the_code_and_the_template():
    answered = [(str(error["status"]), error["code"]) for error in table("errors")]
    answered += re.findall(r"(?m)^#answer (\d{3}) (\w+) ", (ROOT / "nginx/cee.conf.in").read_text())
    rows = re.findall(r"^\| `(\w+)` \| ([\d, ]+) \|", section("Errors"), re.M)
    assert {(status, code) for code, statuses in rows
            for status in statuses.split(", ")} == set(answered)


def test_request_fields_match_the_parser():
    fields = table("request-fields")["request"]
    assert set(re.findall(r"^\| `(\w+)` \|", section("Request"), re.M)) == set(fields)


@pytest.mark.parametrize("schema, part", [
    ("Request", "request"), ("Test", "test"), ("Checker", "checker"), ("Group", "group"),
    ("Problem", "problem")])
def test_openapi_has_the_fields_of_the_parser(schema, part):
    described = SPEC["components"]["schemas"][schema]["properties"]
    assert set(described) == set(table("request-fields")[part])


def test_openapi_has_the_routes_of_the_route_table_and_their_access():
    routed = {(method, path): access for method, path, access in routes()}
    # Every GET route takes HEAD too. The document has the one that clients need.
    assert set(OPERATIONS) - {("HEAD", "/blobs/{sha256}")} == set(routed) | {
        ("GET", path) for path in SERVED_BY_NGINX}
    for route, access in routed.items():
        assert (OPERATIONS[route].get("security") == []) == (access == "PUBLIC"), route


def test_openapi_s_schemas_are_sound_and_the_check_can_fail():
    for schema in SPEC["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(strict(schema))
    for wrong in {"error": "x"}, {"error": "x", "code": 1}, {"error": "x", "code": "y", "z": 1}:
        with pytest.raises(jsonschema.ValidationError):
            validate(wrong, named("Error"))


@pytest.mark.parametrize("name", ["judge0", "piston", "jobe", "mcp"])
def test_the_manual_has_the_paths_and_routes_of_each_other_api(name):
    api, = (api for api in table("apis") if api["name"] == name)
    page = (ROOT / "docs" / ("mcp.md" if name == "mcp" else "migrating.md")).read_text()
    assert all(re.search(f"`{re.escape(path)}/?`", page) for path in api["base_paths"])
    part = page if name == "mcp" else page.split(f"\n## {name.title()}\n")[1].split("\n## ")[0]

    def plain(method, path):
        return method.replace("HEAD", "GET"), re.sub(r"{\w+}", "{}", path) or "/"
    first_cells = "".join(re.findall(r"^\| ([^|]*)\|", part, re.M))
    assert {plain(*route) for route in re.findall(r"`([A-Z]+) (/\S*)`", first_cells)} == {
        plain(route["method"], route["path"]) for route in api["routes"]}
