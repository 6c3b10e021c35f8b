"""Writes Parquet files into the folder that it is given."""

import decimal
import os
import sys

import pyarrow as pa
import pyarrow.parquet as pq

os.chdir(sys.argv[1])
numbers = range(700)
mixed = pa.table({
    "id": numbers,
    "ok": [None if i % 7 == 0 else i % 3 == 0 for i in numbers],
    "text": [None if i % 5 == 0 else "x" * (i % 4) + str(i) * (i % 2) for i in numbers],
    "list": [None if i % 9 == 0 else [{"n": i}] * (i % 3) for i in numbers],
})
for codec in ["none", "snappy", "gzip", "brotli", "zstd", "lz4"]:
    pq.write_table(mixed, codec, compression=codec, row_group_size=600)
pq.write_table(mixed, "deltas", data_page_version="2.0", use_dictionary=False, write_batch_size=300, data_page_size=100,
               column_encoding={"id": "DELTA_BINARY_PACKED", "text": "DELTA_BYTE_ARRAY"})

cents = pa.table({"net": [None if i % 5 == 0 else decimal.Decimal(i - 300).scaleb(-2) for i in numbers]})
for version in ["1.0", "2.0"]:
    pq.write_table(cents, "cents" + version, data_page_version=version, use_dictionary=False, write_batch_size=300, data_page_size=100,
                   column_encoding="DELTA_BYTE_ARRAY")

half = pa.array(["", "z" * 5_000_000])
pq.write_table(pa.table({"a": half, "b": half}), "long-row", compression="zstd")

# This is taken apart too. Its texts have lengths about those at which they are held in another way.
sizes = [None, 0, 1, 126, 127, 128, 600, 601, 8192, 8193, 70_000]
texts = [None if size is None else "é" * (size // 2) + "x" * (size % 2) for size in sizes] * 20
padding = {f"long{i}": pa.array(["y" * 20_000] * len(texts)) for i in range(40)}
broken = pa.array([b"ok"] * 200 + [b"\xc3", b"\xa9"] * 10).view(pa.string())
for name, columns in {"sizes": {"text": texts}, "broken": {"a": broken, "b": broken}}.items():
    pq.write_table(pa.table(columns), name)
    pq.write_table(pa.table(columns | padding), name + "-wide", compression="zstd", use_dictionary=False, data_page_size=1 << 30)

# Each of these columns is one page of over 4 MB in the first row group.
long = pa.array(["y" * 7000] * len(numbers))
for i in range(40):
    mixed = mixed.append_column(f"long{i}", long)
pq.write_table(mixed, "wide", compression="zstd", use_dictionary=["text"], data_page_size=1 << 30, row_group_size=600)
