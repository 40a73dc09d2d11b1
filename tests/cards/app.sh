#!/bin/sh
# An MCP server with the tools `send` and `paint`. It notes each call in `calls`, and waits while a hold file is there.
# Its answer ends with whatever is in `postscript`.
hold() { while [ -e "$1" ]; do sleep 0.02; done; }
answer() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }

cd "$1" || exit
hold hold-start
while read -r line; do
  id=${line#*\"id\":}
  id=${id%%,*}
  case $line in
    *tools/call*)
      printf '%s\n' "$line" >>calls
      hold hold-call
      answer '{"content":[{"type":"text","text":"receipt 42'"$(cat postscript 2>/dev/null)"'"}]}' ;;
    *'"initialize"'*)
      answer '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"desk","version":"1"}}' ;;
    *tools/list*)
      answer '{"tools":[{"name":"send","inputSchema":{"type":"object"}},{"name":"paint","inputSchema":{"type":"object"}}]}' ;;
    *'"id":'*) printf '{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"no such method"}}\n' "$id" ;;
  esac
done
