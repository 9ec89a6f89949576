// This module owns the second check, which wraps the global fetch. An extension can reach a model without Pi's runtime,
// through pi-ai or with its own fetch. Nothing would restore the reply to such a request, so it is not masked: it goes
// out as it is if it holds nothing protected, and is blocked otherwise.

import * as zlib from "node:zlib";
import { isFields } from "../content/json.ts";
import { UNAVAILABLE } from "./gate.ts";
import { mainHandler, shared } from "./shared.ts";

const PROMPT_FIELDS = ["messages", "input", "inputs", "contents", "prompt", "context", "request", "state", "query"];
// Only model APIs have these paths. A plain /messages is not among them, since chat and mail services have it too.
const MODEL_PATH =
  /(?:\/(?:completions|embeddings|converse|converse-stream)|\/v1\/(?:responses|messages\/batches|images\/\w+|audio\/\w+)|\/codex\/responses|\/model\/[^/]+\/invoke[\w-]*|\/models\/[^/]+:\w+)\/?$/;
const UNPACKERS: Record<string, ((data: ArrayBuffer) => Uint8Array) | undefined> = {
  gzip: zlib.gunzipSync,
  deflate: zlib.inflateSync,
  br: zlib.brotliDecompressSync,
  zstd: zlib.zstdDecompressSync,
};

type Input = Parameters<typeof fetch>[0];

/**
 * Wraps the global fetch, once for the process. A fetch that is assigned later is wrapped as well, because it need not
 * call the one that it replaces: undici's `install()` does not.
 */
export function wrapFetch(): void {
  if (shared.fetchWrapped) return;
  shared.fetchWrapped = true;
  let current = withCheck(globalThis.fetch);
  const ours = new WeakSet([current]);
  Object.defineProperty(globalThis, "fetch", {
    configurable: true,
    enumerable: true,
    get: () => current,
    set(replacement: typeof fetch) {
      // An extension that undoes its own wrapping assigns a fetch that has the check already.
      current = ours.has(replacement) ? replacement : withCheck(replacement);
      ours.add(current);
    },
  });
}

function withCheck(send: typeof fetch): typeof fetch {
  const wrapped = (input: Input, init?: RequestInit): Promise<Response> => {
    const body = init?.body ?? (input as Request).body;
    return body && !shared.pastGate.getStore() ? checked(send, input, init) : send(input, init);
  };
  return Object.assign(wrapped, send);
}

async function checked(send: typeof fetch, input: Input, init: RequestInit = {}): Promise<Response> {
  const given = isRequest(input) ? input : undefined;
  const url = URL.parse(given?.url ?? String(input));
  const toModel = MODEL_PATH.test(url?.pathname ?? "");
  const headers = new Headers(init.headers ?? given?.headers);
  let { body } = init;
  const contentType = headers.get("content-type") ?? (body instanceof Blob ? body.type : "");
  let data: unknown;
  if (body instanceof FormData) {
    data = [...body].filter(([, field]) => typeof field === "string");
  } else if (typeof body === "string" || ArrayBuffer.isView(body) || body instanceof ArrayBuffer) {
    data = parse(body as string | ArrayBuffer, headers);
  } else if (toModel || /json|text\/plain/.test(contentType)) {
    // Reading a stream ahead would hold up an upload, so that is done only where a model's request is to be expected.
    const bytes = await (body ? new Response(body) : (given as Request).clone()).arrayBuffer();
    if (body && Symbol.asyncIterator in body) body = bytes;
    data = parse(bytes, headers);
  }
  if (toModel || isPrompt(data)) {
    const signal = init.signal ?? given?.signal;
    try {
      const handler = mainHandler();
      if (!handler?.check) throw new Error(UNAVAILABLE);
      await handler.check(data, url?.host ?? "", signal ?? undefined);
    } catch (error) {
      signal?.throwIfAborted();
      // The block is an answer with status 400, because clients would try again after a thrown network error.
      return Response.json({ error: { type: "pimask", message: (error as Error).message } }, { status: 400 });
    }
  }
  return await send(input, body ? { ...init, body } : init);
}

function isRequest(input: Input): input is Request {
  return typeof input === "object" && "clone" in input;
}

/** Returns the body as JSON data, or as text if it is not JSON. */
function parse(body: string | ArrayBuffer, headers: Headers): unknown {
  const unpack = UNPACKERS[headers.get("content-encoding") ?? ""];
  const text = typeof body === "string" ? body : new TextDecoder().decode(unpack?.(body) ?? body);
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Whether data has the shape of a model's request, wherever it goes: a model's name with a prompt, or chat messages. */
function isPrompt(data: unknown): boolean {
  if (!isFields(data)) return false;
  if (typeof data.model === "string" && PROMPT_FIELDS.some((field) => field in data)) return true;
  const isTurn = (item: unknown) => isFields(item) && ("parts" in item || ("role" in item && "content" in item));
  return [data.messages, data.contents, data.input].some((turns) => Array.isArray(turns) && turns.some(isTurn));
}
