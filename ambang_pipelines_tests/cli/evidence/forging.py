"""What a careful forger would do to a package, and reading what `verify` says of it."""

import hashlib
import json
import re

import pandas as pd
import pyarrow.parquet as pq


def seal(package, data):
    (package / "manifest.json").write_bytes(data)
    (package / "manifest.sha256").write_text(f"{hashlib.sha256(data).hexdigest()}  manifest.json\n")


def reseal(package, change=lambda manifest: None):
    manifest = json.loads((package / "manifest.json").read_text())
    for name in manifest["files"]:
        manifest["files"][name] = hashlib.sha256((package / name).read_bytes()).hexdigest()
    change(manifest)
    seal(package, json.dumps(manifest).encode())


def rewrite(package, name, change):
    """Replace a table with `change` of it, and make the manifest agree."""
    file = package / "tables" / name
    change(pd.read_parquet(file)).to_parquet(file, index=False)

    def recount(manifest):
        (listed,) = (each for each in manifest["tables"] if each["file"] == f"tables/{name}")
        listed["rows"] = pq.read_metadata(file).num_rows

    reseal(package, recount)


def forge(package, name, column, amount):
    def moved(table):
        table.loc[table[column].last_valid_index(), column] += amount
        return table

    rewrite(package, name, moved)


def only_hashed(said):
    lists = re.findall(r"^Only hashed.*?: (.*?)(?:: .*|\.)$", said, re.MULTILINE)
    return {name for each in lists for name in each.split(", ")}


def recomputed(said):
    return set(re.search(r"^Recomputed.*?: (.*)\.$", said, re.MULTILINE)[1].split(", "))
