"""Checks REST traffic against the extract of GitHub's OpenAPI description."""

import functools
import json
from pathlib import Path

from jsonschema import Draft4Validator, validators

EXTRACT = Path(__file__).parent / "schemas" / "openapi.json"
PLACEHOLDERS = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}
FORMATS = {"date-time": "2026-01-01T00:00:00Z", "uri": "http://127.0.0.1/unused"}


@functools.cache
def _description():
    return json.loads(EXTRACT.read_text())


def _target(node):
    if "$ref" not in node:
        return node
    return _target(functools.reduce(dict.__getitem__, node["$ref"].split("/")[1:], _description()))


def _or_null(keyword):
    def check(validator, value, instance, schema):
        if instance is not None or not schema.get("nullable"):
            yield from Draft4Validator.VALIDATORS[keyword](validator, value, instance, schema)

    return check


@functools.lru_cache(maxsize=4096)
def _errors(ref, text):
    """Replies repeat the same users and repositories, which are most of the work."""
    return tuple(Validator(_target({"$ref": ref})).iter_errors(json.loads(text)))


def _by_ref(validator, ref, instance, schema):
    return _errors(ref, json.dumps(instance))


Validator = validators.extend(
    Draft4Validator, {"$ref": _by_ref} | {name: _or_null(name) for name in ("type", "enum", "oneOf", "anyOf")}
)


def check(schema, value):
    errors = [error.message[:300] for error in Validator(schema).iter_errors(value)]
    assert not errors, f"GitHub's schema says: {errors}"


def operation(method, template):
    return _description()["paths"][template][method.lower()]


def _json_schema(holder):
    return _target(holder).get("content", {}).get("application/json", {}).get("schema")


def check_request(operation, request):
    parameters = {p["name"]: p for p in map(_target, operation.get("parameters", [])) if p["in"] == "query"}
    for name, text in request.query.items():
        assert name in parameters, f"GitHub has no parameter {name!r} here"
        schema = _target(parameters[name]["schema"])
        check(schema, int(text) if schema["type"] == "integer" else text)
    if schema := _json_schema(operation.get("requestBody", {})):
        check(schema, request.json)
        unknown = request.json.keys() - schema["properties"].keys()
        assert not unknown, f"GitHub has no keys {unknown} here"
    else:
        assert not request.content, "GitHub takes no body here"


def completed_reply(operation, status, body):
    schema = _json_schema(operation["responses"][str(status)])
    if not schema:
        return b""
    body = _complete(schema, body)
    check(schema, body)
    return body


def _choice(schema):
    schema = _target(schema)
    options = schema.get("oneOf") or schema.get("anyOf") or schema.get("allOf")
    return _choice(options[0]) if options else schema


def _complete(schema, value):
    """Adds the required keys that the fake has no use for, and refuses keys that GitHub does not have."""
    schema = _choice(schema)
    if isinstance(value, list):
        return [_complete(schema["items"], item) for item in value]
    if not isinstance(value, dict):
        return value
    properties = schema.get("properties", {})
    assert value.keys() <= properties.keys(), f"GitHub has no keys {value.keys() - properties.keys()} here"
    filler = {key: _placeholder(properties[key]) for key in schema.get("required", []) if key not in value}
    return filler | {key: _complete(properties[key], item) for key, item in value.items()}


def _placeholder(schema):
    if _target(schema).get("nullable"):
        return None
    schema = _choice(schema)
    if schema["type"] == "object":
        return _complete(schema, {})
    if "enum" in schema:
        return schema["enum"][0]
    return FORMATS.get(
        schema.get("format"),
        max(schema["minimum"], 0) if "minimum" in schema else PLACEHOLDERS[schema["type"]],
    )
