"""CSV, Parquet, workbooks and JSON, in and out, and the values in their cells."""
