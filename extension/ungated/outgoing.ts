// This module owns the second check. An extension can reach a model without Pi's runtime, through pi-ai or with a client
// of its own. Nothing would restore the reply to such a request, so it is not masked: it goes out as it is if it holds
// nothing protected, and is blocked otherwise. The other modules in this folder each bring one client's requests here.

import * as zlib from "node:zlib";
import { type Fields, isFields, parsed } from "../content/json.ts";
import { UNAVAILABLE } from "../gate/gate.ts";
import { mainHandler, shared } from "../gate/shared.ts";

const PROMPT_FIELDS = ["messages", "input", "inputs", "contents", "prompt", "context", "request", "state", "query"];
// Every prompt has one of these keys, so a text with none of them need not be parsed.
const PROMPT_KEY = /"(?:model|role|parts)"/;
// Only model APIs have these paths. A plain /messages is not among them, since chat and mail services have it too.
const MODEL_PATH =
  /(?:\/(?:completions|embeddings|converse|converse-stream)|\/v1\/(?:responses|messages\/batches|images\/\w+|audio\/\w+)|\/codex\/responses|\/model\/[^/]+\/invoke[\w-]*|\/models\/[^/]+:\w+)\/?$/;
const UNPACKERS: Record<string, ((data: Uint8Array) => Uint8Array) | undefined> = {
  gzip: zlib.gunzipSync,
  deflate: zlib.inflateSync,
  br: zlib.brotliDecompressSync,
  zstd: zlib.zstdDecompressSync,
};
const [OPEN, CLOSE, QUOTE, BACKSLASH, SPACE] = Buffer.from('{}"\\ ');

/** One request or message that has not passed the gate. */
export class Outgoing {
  readonly toModel: boolean;
  private readonly host: string;
  private readonly header: (name: string) => string;
  private size = 0;
  /** Where the parts so far end, within the JSON object that they begin. */
  private depth = 0;
  private inString = false;
  private escaped = false;

  /**
   * `target` is a URL or a path. Returns undefined in the code that sends a masked request, which need not be looked at
   * again.
   */
  static to(target: string, header: (name: string) => unknown = () => ""): Outgoing | undefined {
    return shared.pastGate.getStore() ? undefined : new Outgoing(target, header);
  }

  private constructor(target: string, header: (name: string) => unknown) {
    const url = URL.parse(target);
    this.header = (name) => String(header(name) ?? "");
    this.toModel = MODEL_PATH.test(url?.pathname ?? target.split("?")[0]);
    this.host = url?.host ?? this.header("host");
  }

  /**
   * Takes the next part of a body, and says whether the parts so far are enough to judge it by. An upload must not be
   * held up, so off a model's path that is so as soon as they are no JSON object, or a whole one.
   */
  isEnough(part: Uint8Array): boolean {
    this.size += part.length;
    if (this.size >= Number(this.header("content-length") || Number.POSITIVE_INFINITY)) return true;
    if (this.toModel) return false;
    if (this.header("content-encoding")) return !/^$|json|text\/plain/.test(this.header("content-type"));
    for (const byte of part) {
      if (this.escaped) this.escaped = false;
      else if (this.inString) [this.inString, this.escaped] = [byte !== QUOTE, byte === BACKSLASH];
      else if (byte === OPEN) this.depth++;
      else if (this.depth === 0 ? byte > SPACE : byte === CLOSE && --this.depth === 0) return true;
      else this.inString = byte === QUOTE;
    }
    return false;
  }

  /** Returns undefined at once if the body is not for a model. Otherwise it returns a promise that rejects to block it. */
  check(body: string | Uint8Array | FormData, signal?: AbortSignal): Promise<void> | undefined {
    if (this.toModel) return this.ask(this.dataIn(body), signal);
    try {
      const text = body instanceof FormData ? "" : this.textOf(body);
      const data = PROMPT_KEY.test(text) ? parsed(text) : undefined;
      return isPrompt(data) ? this.ask(data, signal) : undefined;
    } catch {
      return undefined; // What cannot be unpacked is no prompt.
    }
  }

  private async ask(data: unknown, signal: AbortSignal | undefined): Promise<void> {
    const payload = await data;
    const handler = mainHandler();
    if (!handler?.check) throw new Error(UNAVAILABLE);
    await handler.check(payload, this.host, signal);
  }

  /** The body as JSON data, as a form's fields without its files, or else as text. */
  private async dataIn(body: string | Uint8Array | FormData): Promise<unknown> {
    const type = this.header("content-type");
    if (body instanceof FormData) return [...body].filter(([, field]) => typeof field === "string");
    if (type.startsWith("multipart/form-data")) {
      return await this.dataIn(await new Response(body as never, { headers: { "content-type": type } }).formData());
    }
    const text = this.textOf(body);
    return parsed(text) ?? text;
  }

  private textOf(body: string | Uint8Array): string {
    if (typeof body === "string") return body;
    const bytes = UNPACKERS[this.header("content-encoding")]?.(body) ?? body;
    const isText = this.toModel || bytes.find((byte) => byte > SPACE && byte < 0x80) === OPEN;
    return isText ? new TextDecoder().decode(bytes) : "";
  }
}

/** The bytes of a text or of binary data, without a copy. */
export function bytesOf(data: string | ArrayBuffer | ArrayBufferView, encoding?: BufferEncoding): Buffer {
  if (typeof data === "string") return Buffer.from(data, encoding);
  return ArrayBuffer.isView(data) ? Buffer.from(data.buffer, data.byteOffset, data.byteLength) : Buffer.from(data);
}

/** Whether data has the shape of a model's request, wherever it goes: a model's name with a prompt, or chat messages. */
function isPrompt(data: unknown): boolean {
  if (!isFields(data)) return false;
  if (typeof data.model === "string" && PROMPT_FIELDS.some((field) => field in data)) return true;
  const isTurn = (item: unknown) => isFields(item) && ("parts" in item || ("role" in item && "content" in item));
  // The last two are the messages of OpenAI's and of Google's API for live conversations.
  const lists = [data.messages, data.contents, data.input, [data.item], (data.clientContent as Fields)?.turns];
  return lists.some((turns) => Array.isArray(turns) && turns.some(isTurn));
}
