"""Reads Prometheus text on standard input with the official client's parser, and prints its samples as JSON."""

import json
import sys

from prometheus_client.parser import text_string_to_metric_families

families = list(text_string_to_metric_families(sys.stdin.read()))
for family in families:
    if family.type == "unknown" or not family.documentation:
        sys.exit(f"{family.name} has no type or no help")
json.dump([sample._asdict() for family in families for sample in family.samples], sys.stdout)
