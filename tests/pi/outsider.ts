// An extension that sends requests without Pi's model runtime, always to the scripted provider's own address.

import { once } from "node:events";
import { type ClientRequest, request } from "node:http";
import { createRequire } from "node:module";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import * as ai from "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

const JSON_TYPE = { "content-type": "application/json" };

// This is another copy than Pi's, as an extension that depends on undici has.
const undici = () => createRequire(import.meta.url)("../../.toolchain/subagents/node_modules/undici");

function sized(body: string | Buffer): Record<string, string> {
  return { "content-length": String(Buffer.byteLength(body)) };
}

function inParts(body: string): Buffer[] {
  return [...Buffer.from(body)].map((byte) => Buffer.of(byte));
}

async function byHttp(url: string, headers: Record<string, string>, write: (request: ClientRequest) => unknown) {
  const sending = request(url, { method: "POST", headers });
  const [[response]] = await Promise.all([once(sending, "response"), write(sending)]);
  await once(response.resume(), "end");
  return new Response(null, { status: response.statusCode });
}

async function byUndici(url: string, body: unknown, headers = {}): Promise<Response> {
  const { request, Agent } = undici();
  const response = await request(url, { method: "POST", body, headers, dispatcher: new Agent() });
  return new Response(await response.body.text(), { status: response.statusCode });
}

/** Sends each message, closes the socket at once, and waits until that is done. */
async function bySocket(url: string, ...messages: (string | Blob | Buffer)[]): Promise<Response> {
  const socket = new WebSocket(url.replace("http", "ws"));
  await once(socket, "open");
  const errors: string[] = [];
  socket.addEventListener("error", (event) => errors.push(event.message));
  for (const message of messages) socket.send(message as string);
  socket.close();
  await new Promise((resolve) => socket.addEventListener("close", resolve));
  if (errors[0]?.includes("pimask")) throw new Error(errors[0]);
  return new Response();
}

function formOf(form: FormData, prompt: string): FormData {
  form.append("prompt", prompt);
  form.append("file", new Blob([Buffer.alloc(64, 0xff)]), "sound.wav");
  return form;
}

const WAYS: Record<string, (url: string, body: string) => Promise<Response>> = {
  http: (url, body) => byHttp(url, {}, (sending) => sending.end(body)),
  "http-piped": (url, body) => byHttp(url, {}, (sending) => Readable.from(inParts(body)).pipe(sending)),
  "http-unended": (url, body) => byHttp(url, sized(body), (sending) => sending.write(body)),
  "http-gzip": (url, body) => byHttp(url, { "content-encoding": "gzip" }, (sending) => sending.end(gzipSync(body))),
  "http-awaited": (url, body) =>
    byHttp(url, sized(body), async (sending) => {
      const reused = Buffer.alloc(1);
      for (const part of inParts(body)) await new Promise((written) => sending.write(reused.fill(part), written));
      sending.end();
    }),
  // This sends the first line, and the rest only once the server has begun to answer.
  "http-duplex": (url, body) => byHttp(url, {}, (sending) => sending.on("response", () => sending.end()).write(body)),
  undici: (url, body) => byUndici(url, body),
  "undici-stream": (url, body) => byUndici(url, Readable.from(inParts(body))),
  "undici-parts": (url, body) => byUndici(url, inParts(body)),
  "undici-blob": (url, body) => byUndici(url, new Blob([body], { type: "application/json" })),
  "undici-gzip": (url, body) => byUndici(url, gzipSync(body), { "Content-Encoding": "gzip" }),
  "undici-fetch": (url, body) => undici().fetch(url, { method: "POST", body }),
  "undici-form": (url, body) => byUndici(url, formOf(new (undici().FormData)(), body)),
  form: (url, body) => fetch(url, { method: "POST", body: formOf(new FormData(), body) }),
  socket: (url, body) => bySocket(url, body),
  "socket-bytes": (url, body) => bySocket(url, Buffer.from(body)),
  "socket-blob": (url, body) => bySocket(url, new Blob([body])),
  "socket-among-others": (url, body) => bySocket(url, '"first"', body, '"last"'),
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
    try {
      const response = await WAYS[way]?.(new URL(path, baseUrl).href, body);
      await response?.text();
      return `outsider: ${response?.status}`;
    } catch (error) {
      return `outsider: ${(error as Error).cause ?? error}`;
    }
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
