"""Judges what the workload pools.py prints."""

import json


def check_tenants(printed, kinds):
    """Each job saw its submitter's tags alone, and all its samples have them."""
    results = json.loads(printed)
    assert list(results) == list(kinds)
    for kind, result in results.items():
        seen = {"ann": [{"tenant": "ann"}], "bob": [{"tenant": "bob"}], "nobody": [{}]}
        assert result["seen"] == seen, kind
        tenants = {owner: list(times) for owner, times in result["sampled"].items()}
        assert [tenants[name] for name in seen] == [[name] for name in seen], kind
        assert tenants.get("worker", ["nobody"]) == ["nobody"], kind
        assert result["missed"] == 0, kind
