"""An MCP server over stdio with no SDK, which says whatever the JSON file in its argument holds for each method."""

import json
import sys
from pathlib import Path

results = json.loads(Path(sys.argv[1]).read_text())
capabilities = {method.partition("/")[0]: {} for method in results}
about = {"name": "odd", "version": "1"}
results["initialize"] = {"protocolVersion": "2025-06-18", "capabilities": capabilities, "serverInfo": about}

for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    reply = {"error": {"code": -32601, "message": "Method not found"}}
    if (result := results.get(request["method"])) == "echo":
        reply = {"result": {"content": [{"type": "text", "text": json.dumps(request["params"].get("arguments"))}]}}
    elif result is not None:
        reply = {"result": result}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
