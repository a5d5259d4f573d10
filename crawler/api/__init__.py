"""The HTTP API, the dashboard and the MCP server: thin translations over one set of handlers."""
