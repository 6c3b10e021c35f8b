"""Writes int128.parquet, which is kept beside it since the tests have no Polars."""

import polars as pl

pl.DataFrame({
    "pair": pl.Series([{"a": "x", "n": -7}, None, {"a": "y", "n": 2**64}], dtype=pl.Struct({"a": pl.String, "n": pl.Int128})),
    "list": pl.Series([[1, -(2**100)], [], None], dtype=pl.List(pl.Int128)),
    "bytes": [b"0123456789abcdef", None, None],
    "signed": pl.Series([2**127 - 1, None, -(2**127)], dtype=pl.Int128),
    "unsigned": pl.Series([2**128 - 1, 0, 258], dtype=pl.UInt128),
}).write_parquet("int128.parquet")
