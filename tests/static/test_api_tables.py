"""docs/api.md and openapi.json, against the program's tables."""

import re

import pytest

from harness.api import routes
from harness.engine import ROOT, table
from harness.openapi import OPERATIONS, SPEC, jsonschema, named, strict, validate

PAGE = (ROOT / "docs/api.md").read_text()
SERVED_BY_NGINX = {"/", "/playground/", "/playground/dashboard.html", "/dashboard/"}
OTHER_APIS = ["judge0", "piston", "jobe", "mcp"]


def section(title):
    return re.search(rf"^## {title}\n(.*?)(?=^#|\Z)", PAGE, re.S | re.M)[1]


def operations_of(api_name):
    """Those of cee's own API have no tag."""
    return {route: operation for route, operation in OPERATIONS.items()
            if operation.get("tags", ["cee"])[0].lower() == api_name}


def plain(method, path):
    """Every GET route takes HEAD too, and the name of a path's parameter makes no difference."""
    return method.replace("HEAD", "GET"), re.sub(r"{\w+}", "{}", path) or "/"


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
    assert set(operations_of("cee")) - {("HEAD", "/blobs/{sha256}")} == set(routed) | {
        ("GET", path) for path in SERVED_BY_NGINX}
    for route, access in routed.items():
        assert (OPERATIONS[route].get("security") == []) == (access == "PUBLIC"), route


def test_openapi_has_a_tag_for_each_other_api_and_no_other():
    assert {api["name"] for api in table("apis")} == set(OTHER_APIS) == {
        tag["name"].lower() for tag in SPEC["tags"]}
    assert sum(len(operations_of(name)) for name in ("cee", *OTHER_APIS)) == len(OPERATIONS)


@pytest.mark.parametrize("name", OTHER_APIS)
def test_openapi_has_the_routes_of_each_other_api_and_their_access(name):
    api, = (api for api in table("apis") if api["name"] == name)
    tag, = (tag for tag in SPEC["tags"] if tag["name"].lower() == name)
    # The routes stand under one base path, and the tag names the others.
    base, = (path for path in api["base_paths"] if f"`{path}`" not in tag["description"])

    def access(operation):
        ways = operation.get("security", SPEC["security"])
        if not ways:
            return "public"
        return "operator" if all("judge0Operator" in way for way in ways if way) else "tenant"
    assert {(*plain(*route), access(each)) for route, each in operations_of(name).items()} == {
        (*plain(route["method"], base + route["path"]), route["access"]) for route in api["routes"]}


def test_openapi_s_operations_are_whole():
    assert len({operation["operationId"] for operation in OPERATIONS.values()}) == len(OPERATIONS)
    for (_, path), operation in OPERATIONS.items():
        assert re.findall(r"{(\w+)}", path) == [
            each["name"] for each in strict(operation).get("parameters", [])
            if each["in"] == "path"], path
        assert ("415" in operation["responses"]) == ("requestBody" in operation), path
        assert all(way.keys() <= SPEC["components"]["securitySchemes"].keys()
                   for way in operation.get("security", [])), path


def test_openapi_s_schemas_are_sound_and_the_check_can_fail():
    for schema in SPEC["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(strict(schema))
    for wrong in {"error": "x"}, {"error": "x", "code": 1}, {"error": "x", "code": "y", "z": 1}:
        with pytest.raises(jsonschema.ValidationError):
            validate(wrong, named("Error"))


@pytest.mark.parametrize("name", OTHER_APIS)
def test_the_manual_has_the_paths_and_routes_of_each_other_api(name):
    api, = (api for api in table("apis") if api["name"] == name)
    page = (ROOT / "docs" / ("mcp.md" if name == "mcp" else "migrating.md")).read_text()
    assert all(re.search(f"`{re.escape(path)}/?`", page) for path in api["base_paths"])
    part = page if name == "mcp" else page.split(f"\n## {name.title()}\n")[1].split("\n## ")[0]
    first_cells = "".join(re.findall(r"^\| ([^|]*)\|", part, re.M))
    assert {plain(*route) for route in re.findall(r"`([A-Z]+) (/\S*)`", first_cells)} == {
        plain(route["method"], route["path"]) for route in api["routes"]}
