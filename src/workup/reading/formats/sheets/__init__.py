"""What a sheet shows beyond its values, from each format of workbook. calamine reads the values."""
