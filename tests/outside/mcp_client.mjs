// Lists and calls tools with the reference SDK, by URL and then by command, and prints what came back.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [command, url] = process.argv.slice(1);
const headers = { Authorization: `Bearer ${process.env.COUNTERSIGN_TOKEN}` };

async function report(transport) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  const call = async (name, args) => (await client.callTool({ name, arguments: args })).content[0].text;
  const tools = (await client.listTools()).tools.map((tool) => tool.name);
  const read = await call("read_file", { path: "note.txt" });
  const ran = await call("shell", { command: "make deploy" });
  await client.close();
  return { tools, read, ran };
}

const byUrl = await report(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit: { headers } }));
const byCommand = await report(new StdioClientTransport({ command, args: ["mcp", "--url", url], env: process.env }));
console.log(JSON.stringify([byUrl, byCommand]));
