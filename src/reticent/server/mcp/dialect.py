"""Which version of the protocol a link speaks, learned from what passes, and the HTTP headers that follow."""

from mcp.shared import inbound

from reticent.server.mcp.wire import Json, at, objects, stateless_version


class Dialect:
    def __init__(self) -> None:
        self.version: str | None = None
        self.stateless = self._initialized = False
        self._mirrored: dict[str, dict[tuple[str, ...], str]] = {}  # each tool's arguments that go in headers

    @property
    def agreed(self) -> bool:
        return self.version is not None and (self.stateless or self._initialized)

    def said(self, message: Json) -> None:
        self._initialized |= message.get("method") == "notifications/initialized"

    def heard(self, request: Json, answer: Json) -> None:
        method, result, version = request["method"], answer.get("result"), stateless_version(request)
        if result is None:
            return
        offered = result.get("supportedVersions") if method == "server/discover" else [version]
        if method == "initialize":
            self.version, self.stateless = str(result.get("protocolVersion")), False
        elif version and isinstance(offered, list) and version in offered:
            self.version, self.stateless = version, True
        if method == "tools/list":
            for tool in objects(result.get("tools")):
                if not inbound.find_invalid_x_mcp_header(schema := tool.get("inputSchema")):
                    self._mirrored[str(tool.get("name"))] = inbound.x_mcp_header_map(schema)

    def headers(self, message: Json) -> dict[str, str]:
        """Made from the message that was checked. A client's own headers never reach the server."""
        method, named = message.get("method", ""), stateless_version(message)
        if method == "initialize" or not (version := named or self.version):
            return {}
        values = {inbound.MCP_PROTOCOL_VERSION_HEADER: version}
        mirrored: dict[str, str] = {}
        if method and (named or self.stateless):
            values[inbound.MCP_METHOD_HEADER] = method
            key = "taskId" if method.startswith("tasks/") else inbound.NAME_BEARING_METHODS.get(method)
            if key and isinstance(name := at(message, "params", key), str):
                values[inbound.MCP_NAME_HEADER] = name
                if method == "tools/call":
                    arguments = at(message, "params", "arguments") or {}
                    mirrored = inbound.mcp_param_headers(self._mirrored.get(name, {}), arguments)
        return {header: inbound.encode_header_value(value) for header, value in values.items()} | mirrored
