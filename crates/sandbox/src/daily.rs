//! A daily history of hashprice, read from a CSV file.
