// An extension that sends requests without Pi's model runtime, always to the scripted provider's own address.

import { request } from "node:http";
import { gzipSync } from "node:zlib";
import * as ai from "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

const JSON_TYPE = { "content-type": "application/json" };

const WAYS: Record<string, (url: string, body: string) => Promise<Response>> = {
  string: (url, body) => fetch(url, { method: "POST", body }),
  bytes: (url, body) => fetch(new URL(url), { method: "POST", body: Buffer.from(body) }),
  request: (url, body) => fetch(new Request(url, { method: "POST", body })),
  blob: (url, body) => fetch(url, { method: "POST", body: new Blob([body]), headers: JSON_TYPE }),
  "typed-blob": (url, body) => fetch(url, { method: "POST", body: new Blob([body], { type: "application/json" }) }),
  stream: (url, body) =>
    fetch(url, {
      method: "POST",
      body: new Blob([body]).stream(),
      headers: { ...JSON_TYPE, "content-length": String(Buffer.byteLength(body)) },
      duplex: "half",
    }),
  gzip: (url, body) => fetch(url, { method: "POST", body: gzipSync(body), headers: { "content-encoding": "gzip" } }),
};

export default function outsider(pi: ExtensionAPI): void {
  // Installs a fetch that does not call the one before it, as undici's install() does.
  pi.registerCommand("outsider-replace-fetch", {
    handler: async () => {
      globalThis.fetch = (url, init) =>
        new Promise((resolve, reject) => {
          request(String(url), { method: "POST" }, (response) => {
            response.resume().on("end", () => resolve(new Response(null, { status: response.statusCode })));
          })
            .on("error", reject)
            .end(init?.body);
        });
    },
  });

  async function post(order: string, baseUrl = ""): Promise<string> {
    const { way, path, body } = JSON.parse(order);
    const response = await WAYS[way]?.(new URL(path, baseUrl).href, body);
    await response?.text();
    return `outsider: ${response?.status}`;
  }

  pi.registerCommand("outsider-post", {
    handler: async (order, ctx) => ctx.ui.notify(await post(order, ctx.model?.baseUrl)),
  });

  let duringTurn = "";
  pi.registerCommand("outsider-post-during-turn", {
    handler: async (order) => {
      duringTurn = order;
    },
  });
  pi.on("before_provider_request", async (_, ctx) => {
    if (duringTurn) ctx.ui.notify(await post(duringTurn, ctx.model?.baseUrl));
  });

  pi.registerCommand("outsider-complete", {
    handler: async (text, ctx) => {
      type Complete = (model: unknown, context: object, options: object) => Promise<ai.AssistantMessage>;
      const { completeSimple } = ai as unknown as { completeSimple: Complete };
      const context = { messages: [{ role: "user", content: text, timestamp: Date.now() }] };
      ctx.ui.notify(`outsider: ${(await completeSimple(ctx.model, context, { apiKey: "unused" })).stopReason}`);
    },
  });
}
