"""The review page, the HTTP API, and pages of evidence."""
