"""uiwire-mcp: the gRPC API as tools for agents. It needs the `mcp` extra."""
