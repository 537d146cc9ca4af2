"""The host's side of an arm: images, containers and MCP sessions."""
