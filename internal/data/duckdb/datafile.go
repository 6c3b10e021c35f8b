package duckdb

const rowGroupMost = 122880

// RowGroups are options for a COPY to Parquet, which holds a whole row group in memory. They do not follow the memory
// limit, so that on one thread the same rows always give the same bytes.
const RowGroups = "ROW_GROUP_SIZE 122880, ROW_GROUP_SIZE_BYTES '32MiB'"
