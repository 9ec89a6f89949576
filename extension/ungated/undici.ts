// This module puts the second check into undici. An extension may bring a copy of its own, with its own dispatchers, so
// no class is wrapped. Every copy announces each request on a diagnostics channel before it reads the body, and there
// the body is replaced by one that waits for the check. A block is the request's error.

import { subscribe } from "node:diagnostics_channel";
import { Readable, Stream } from "node:stream";
import { bytesOf, Outgoing } from "./outgoing.ts";

type Parts = Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array>;

interface Request {
  origin: string | URL;
  path: string;
  /** Names and values in turn, without the two that have a field. undici 5 has one text. */
  headers: string[] | string;
  contentType: string | null;
  contentLength: number | null;
  body: Buffer | Blob | FormData | Parts | null;
  addHeader(name: string, value: string): void;
}

export function watchUndici(): void {
  subscribe("undici:request:create", (message) => {
    const { request } = message as { request: Request };
    const outgoing = request.body && Outgoing.to(request.path, (name) => headerOf(request, name));
    if (outgoing) request.body = checkedBody(request, outgoing);
  });
}

function checkedBody(request: Request, outgoing: Outgoing): Request["body"] {
  const { body } = request;
  if (body instanceof Uint8Array) {
    const check = outgoing.check(body);
    if (!check) return body;
    request.contentLength = body.length;
    // The request may fail before it asks for its body.
    check.catch(() => {});
    return (async function* () {
      yield await check.then(() => body);
    })();
  }
  const isForm = String(body) === "[object FormData]";
  const type = request.contentType ?? (body instanceof Blob ? body.type : "");
  if (!outgoing.toModel && (isForm || !/^$|json|text\/plain/.test(type))) return body;
  if (!isForm && !(body instanceof Blob)) {
    const parts = checkedParts(body as Parts, outgoing);
    if (!(body instanceof Stream)) return parts;
    // undici goes on to treat a stream as one, and destroys it when the request ends.
    return Readable.from(parts, { objectMode: false }).once("close", () => (body as Readable).destroy());
  }
  // A form is of the class of its own copy of undici, which the global Response may not know.
  const form = new FormData();
  if (isForm) for (const [name, field] of body as FormData) form.append(name, field);
  else request.contentLength = (body as Blob).size;
  const encoded = new Response(isForm ? form : (body as Blob));
  const encodedType = encoded.headers.get("content-type");
  if (encodedType && !request.contentType) request.addHeader("content-type", encodedType);
  return checkedParts(encoded.body as Parts, outgoing);
}

/** Holds back the first parts of a body until it can be judged, and then passes on the rest as they come. */
async function* checkedParts(parts: Parts, outgoing: Outgoing): AsyncGenerator<string | Uint8Array> {
  const source = (async function* () {
    yield* parts;
  })();
  try {
    const held: Buffer[] = [];
    for (let next = await source.next(); !next.done; next = await source.next()) {
      const part = Buffer.from(bytesOf(next.value));
      held.push(part);
      if (outgoing.isEnough(part)) break;
    }
    const start = Buffer.concat(held);
    await outgoing.check(start);
    yield start;
    yield* source;
  } finally {
    // This is not awaited: fetch's body is one branch of a stream, whose end waits for the other branch.
    source.return().catch(() => {});
  }
}

function headerOf({ origin, headers, contentType, contentLength }: Request, name: string): unknown {
  if (name === "host") return URL.parse(String(origin))?.host;
  if (name === "content-type") return contentType;
  if (name === "content-length") return contentLength;
  const list = typeof headers === "string" ? headers.split(/: |\r\n/) : headers;
  return list.find((_, index) => index % 2 === 1 && String(list[index - 1]).toLowerCase() === name);
}
