"""openapi.json, and checking a value against one of its schemas."""

import json

import pytest

from harness.engine import ROOT

jsonschema = pytest.importorskip("jsonschema")

SPEC = json.loads((ROOT / "openapi.json").read_text())
OPERATIONS = {(method.upper(), path): operation
              for path, methods in SPEC["paths"].items() for method, operation in methods.items()}


def strict(node):
    """With references and allOf written out, and every field that is not described forbidden."""
    if isinstance(node, list):
        return [strict(item) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        _, components, kind, name = node["$ref"].split("/")
        return strict(SPEC[components][kind][name])
    node = {name: strict(value) for name, value in node.items()}
    if parts := node.pop("allOf", None):
        node |= {"type": "object",
                 "required": [name for part in parts for name in part.get("required", [])],
                 "properties": {k: v for part in parts for k, v in part["properties"].items()}}
    return node | {"additionalProperties": False} if "properties" in node else node


def validate(value, schema):
    jsonschema.validate(value, strict(schema), cls=jsonschema.Draft202012Validator)


def named(name):
    return SPEC["components"]["schemas"][name]
