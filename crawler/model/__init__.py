"""The data that the layers exchange: options, records, leases and reports."""
