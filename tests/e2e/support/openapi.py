"""Checks the server's replies against an OpenAPI document."""

import functools
import re

import jsonschema
import yaml

from .cli import REPOSITORY


class OpenApi:
    def __init__(self, document, allows_more_fields=False):
        self.document = document
        self.allows_more_fields = allows_more_fields

    @staticmethod
    @functools.cache
    def current():
        return OpenApi(yaml.safe_load((REPOSITORY / "web/openapi.yaml").read_text()))

    def resolved(self, part):
        if "$ref" not in part:
            return part
        return functools.reduce(dict.get, part["$ref"].split("/")[1:], self.document)

    def undescribed(self, value, schema):
        """JSON Schema would let these pass."""
        schema = self.resolved(schema)
        if isinstance(value, list):
            return [name for item in value for name in self.undescribed(item, schema["items"])]
        parts = [schema, *map(self.resolved, schema.get("allOf", []) + schema.get("oneOf", []))]
        known = {name: inner for part in parts for name, inner in part.get("properties", {}).items()}
        if not isinstance(value, dict) or not known:
            return []
        return [
            name
            for key, item in value.items()
            for name in (self.undescribed(item, known[key]) if key in known else [key])
        ]

    def check_reply(self, method, path, status, kind, values):
        (route,) = (
            route
            for pattern, route in self.document["paths"].items()
            if re.fullmatch(re.sub(r"{\w+}", "[^/]+", pattern), path)
        )
        responses = route[method.lower()]["responses"]
        assert str(status) in responses or status >= 400, f"{method} {path} is not described as giving {status}"
        response = self.resolved(responses.get(str(status)) or responses["default"])
        for value in values:
            schema = response["content"][kind]["schema"]
            jsonschema.Draft202012Validator(schema | {"components": self.document["components"]}).validate(value)
            assert self.allows_more_fields or self.undescribed(value, schema) == []
