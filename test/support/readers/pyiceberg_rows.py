"""Prints a table as PyIceberg reads it. The request is JSON on standard input."""

import datetime
import decimal
import json
import sys
import zoneinfo

from pyiceberg.io.pyarrow import PyArrowFileIO
from pyiceberg.manifest import ManifestEntryStatus
from pyiceberg.table import StaticTable
from pyiceberg.table.snapshots import ancestors_of

request = json.load(sys.stdin)
zone = zoneinfo.ZoneInfo(request["zone"]) if request["zone"] else datetime.UTC


def spell(value):
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, decimal.Decimal):
        return format(value, "f")
    if isinstance(value, datetime.datetime):
        text = (value.astimezone(zone) if value.tzinfo else value).isoformat(timespec="microseconds")
        return text[:19] + text[19:26].rstrip("0").rstrip(".") + text[26:]
    return str(value)


def changes(snapshot):
    rows = dict.fromkeys(ManifestEntryStatus, 0)
    for manifest in snapshot.manifests(table.io):
        for entry in manifest.fetch_manifest_entry(table.io, discard_deleted=False):
            if entry.snapshot_id == snapshot.snapshot_id:
                rows[entry.status] += entry.data_file.record_count
    return {
        "id": str(snapshot.snapshot_id),
        "operation": snapshot.summary.operation.value,
        "added": rows[ManifestEntryStatus.ADDED],
        "deleted": rows[ManifestEntryStatus.DELETED],
    }


table = StaticTable.from_metadata(request["location"], request["properties"] or {})

if request["moved"]:

    class Moved(PyArrowFileIO):
        def new_input(self, location):
            return super().new_input("/".join([request["location"], *location.split("/")[-2:]]))

    table.io = Moved(table.io.properties)

scan = table.scan(
    row_filter=request["filter"] or "true",
    snapshot_id=int(request["snapshot"]) if request["snapshot"] else None,
)
columns = [column.to_pylist() for column in scan.to_arrow().columns]
history = list(ancestors_of(table.current_snapshot(), table.metadata)) if request["history"] else []
json.dump(
    {
        "columns": [{"name": f.name, "type": str(f.field_type)} for f in scan.projection().fields],
        "rows": [[spell(value) for value in row] for row in zip(*columns)],
        "files": len(list(scan.plan_files())),
        "properties": table.properties,
        "history": [changes(snapshot) for snapshot in reversed(history)],
    },
    sys.stdout,
)
