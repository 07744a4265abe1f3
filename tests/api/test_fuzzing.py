"""No input makes the API answer 500, and what it answers fits its own schema.

Schemathesis makes the inputs, from a fixed seed. FUZZ_EXAMPLES=200 makes a longer run.
"""

import json
import os
import re
from contextlib import suppress
from functools import cache

import pytest
import requests
import schemathesis
from django.test import Client
from django.urls import resolve, reverse
from drf_spectacular.generators import SchemaGenerator
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.core.control import SkipTest
from schemathesis.core.failures import Failure, FailureGroup

from tests.access.listed import AREAS
from tests.access.route import METHODS, PUBLIC
from tests.access.walk import able_member, rolled_back, value_for

pytestmark = pytest.mark.postgres(only=True)

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "4"))
AWKWARD = {
    "string": ["a\x00b", "\ud800", "9" * 400],
    "integer": [10**30, -1],
    "number": [1e308, "NaN"],
    "object": [{"\x00": "\ud800"}],
}
AWKWARD_IN_A_QUERY = ["a\x00b", "9" * 30, "0001-01-01T00:00:00+23:59"]


@cache
def document():
    return json.loads(json.dumps(SchemaGenerator().get_schema(public=True)))


@cache
def operations():
    """Each operation of the schema, by URL name and method."""
    schema = schemathesis.openapi.from_dict(document())
    return {
        (_name_of(path, described), method): schema[path][method]
        for path, methods in document()["paths"].items()
        for method, described in methods.items()
    }


def _name_of(path, described):
    formats = {given["name"]: given["schema"].get("format") for given in described.get("parameters", [])}
    uuid = "00000000-0000-0000-0000-000000000000"
    return resolve(
        re.sub(r"\{(\w+)\}", lambda found: uuid if formats[found[1]] == "uuid" else "1", path)
    ).view_name


def resolved(schema):
    while "$ref" in schema or "allOf" in schema:
        schemas = document()["components"]["schemas"]
        schema = schemas[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema["allOf"][0]
    return schema


def awkward_values(schema):
    schema = resolved(schema)
    if schema.get("type") == "array":
        return [[value] for value in awkward_values(schema.get("items", {}))]
    return ["\ud800"] if "enum" in schema else AWKWARD.get(schema.get("type"), [])


class Fuzzer:
    """Sends every request to a real object, as a member with the right, and rolls it back."""

    def __init__(self, cast, route, method):
        self.method, self.operation = method, operations()[route.name, method]
        self.args = {name: value_for(given, cast) for name, given in route.args.items()}
        slug = {"slug": cast.slug} if "{slug}" in self.operation.path else {}
        self.url = reverse(route.name, kwargs=slug | self.args)
        self.data, self.query = value_for(route.data, cast), value_for(route.query, cast)
        headers = cast.api(able_member(cast, getattr(route, method))).defaults
        self.client = Client(raise_request_exception=False, **headers)
        self.faults = {}

    def send(self, query, body):
        content = "" if self.method == "get" else json.dumps(body, default=repr)
        query = {
            repr(name)[1:-1]: str(value).encode(errors="replace")
            for name, value in (self.query | query).items()
        }
        with rolled_back():
            response = self.client.generic(
                self.method.upper(), self.url, content, "application/json", query_params=query
            )
            answer = b"".join(response.streaming_content) if response.streaming else response.content
        if response.status_code >= 500:
            error = response.exc_info[1] if response.exc_info else response.status_code
            self.fault(type(error).__name__, error, query, content)
        elif response.status_code < 300 and response.get("Content-Type") == "application/json":
            self.check_shape(response, answer, query, content)
        return response.status_code < 300

    def check_shape(self, response, answer, *sent):
        request = requests.Request(self.method, f"http://testserver{self.url}").prepare()
        headers = {"content-type": ["application/json"]}
        try:
            self.operation.validate_response(
                schemathesis.Response(response.status_code, headers, answer, request, elapsed=0, verify=True)
            )
        except (Failure, FailureGroup) as failure:
            self.fault("shape", " ".join(str(getattr(failure, "exceptions", [failure])[0]).split()), *sent)

    def fault(self, kind, cause, query, content):
        line = f"{self.operation.label}: {cause!r:.250} for {query!r:.150} {content:.200}"
        self.faults.setdefault(kind, line)

    def run(self):
        described = self.operation.definition.raw
        body = described.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema")
        in_query = [given["name"] for given in described.get("parameters", []) if given["in"] == "query"]
        accepted = [self.data] if self.send({}, self.data) else []
        if body or set(in_query) - {"cursor", "limit"}:
            for case in self.cases(body):
                sent = case.body if isinstance(case.body, dict | list | str | int | float) else None
                if self.send(case.query if isinstance(case.query, dict) else {}, sent) and isinstance(
                    sent, dict
                ):
                    accepted.append(sent)
        for name in in_query:
            for value in AWKWARD_IN_A_QUERY:
                self.send({name: value}, self.data)
        # One field at a time in a body that is otherwise good, so that the value gets past the first checks.
        for name, schema in resolved(body or {}).get("properties", {}).items():
            for value in awkward_values(schema):
                self.send({}, [*accepted, self.data][0] | {name: value})
        return list(self.faults.values())

    def cases(self, body):
        fixed = {
            "path_parameters": dict.fromkeys(re.findall(r"\{(\w+)\}", self.operation.path), 1),
            "headers": {"If-Match": "*"},  # Or examples would be spent on a header that is not sent.
            "media_type": "application/json" if body else None,
        }
        made = []
        for mode in GenerationMode:

            @settings(
                max_examples=EXAMPLES,
                derandomize=True,
                deadline=None,
                phases=[Phase.generate],
                suppress_health_check=list(HealthCheck),
            )
            @given(self.operation.as_strategy(mode, **fixed))
            def collect(case):
                made.append(case)

            # Some operations take nothing that could be wrong.
            with suppress(Unsatisfiable, SkipTest):
                collect()
        return made


ENDPOINTS = {
    area: [
        (route, method)
        for route in routes
        for method in METHODS
        if route.name.startswith("api:") and getattr(route, method) not in {None, PUBLIC}
    ]
    for area, routes in AREAS.items()
}


@pytest.mark.parametrize("area", [area for area in ENDPOINTS if ENDPOINTS[area]])
def test_no_input_causes_an_error_and_answers_fit_the_schema(area, kiln, settings):
    settings.BOUNTY_API_RATE = 0
    fuzzers = [Fuzzer(kiln, route, method) for route, method in ENDPOINTS[area]]
    faults = [fault for fuzzer in fuzzers for fault in fuzzer.run()]
    assert not faults, "\n" + "\n".join(faults)
