"""JSON-RPC on stdio, between the shim and the engine."""
