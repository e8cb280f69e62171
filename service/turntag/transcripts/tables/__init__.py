"""Files of rows and columns: CSV, Excel workbooks and Parquet."""
