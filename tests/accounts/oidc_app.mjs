// An app made with the reference MCP SDK, behind oidc-provider. It prints its address, which is on loopback.

import { once } from "node:events";
import { createServer } from "node:http";

import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import Provider, { errors } from "oidc-provider";

// The provider warns at length that its defaults are only for development.
console.info = console.warn = () => {};

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const origin = `http://127.0.0.1:${server.address().port}`;
const resource = `${origin}/mcp`;
const metadataPath = "/.well-known/oauth-protected-resource/mcp";

const provider = new Provider(origin, {
  scopes: ["openid", "offline_access", "pages"],
  pkce: { required: () => true },
  issueRefreshToken: () => true,
  rotateRefreshToken: true,
  features: {
    devInteractions: { enabled: false },
    registration: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo(_, named) {
        if (named !== resource) throw new errors.InvalidTarget();
        return { scope: "pages", audience: resource, accessTokenFormat: "opaque" };
      },
    },
  },
});
const issued = { access: [], refresh: [] };
provider.on("access_token.saved", (token) => issued.access.push(token));
provider.on("refresh_token.saved", (token) => issued.refresh.push(token));

async function consent(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId: "sam", clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  grant.addResourceScope(resource, "pages");
  const result = { login: { accountId: "sam" }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
}

async function serveTools(request, response) {
  const token = await provider.AccessToken.find(request.headers.authorization?.replace("Bearer ", ""));
  if (token?.aud !== resource || !token.scopes.has("pages")) {
    return response.writeHead(401, { "www-authenticate": `Bearer resource_metadata="${origin}${metadataPath}"` }).end();
  }
  const app = new McpServer({ name: "wiki", version: "1" });
  app.registerTool("search", {}, () => ({ content: [{ type: "text", text: "search is done" }] }));
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await app.connect(transport);
  await transport.handleRequest(request, response);
}

const authorize = provider.callback();
server.on("request", async (request, response) => {
  const [, route, kind] = request.url.split("/");
  if (request.url === metadataPath) {
    const metadata = { resource, authorization_servers: [origin], scopes_supported: ["pages"] };
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(metadata));
  } else if (route === "mcp") {
    await serveTools(request, response);
  } else if (route === "interaction") {
    await consent(request, response);
  } else if (route === "destroy") {
    await Promise.all(issued[kind].splice(0).map((token) => token.destroy()));
    response.end();
  } else {
    await authorize(request, response);
  }
});
console.log(origin);
