// This module puts the second check into the global fetch and the global WebSocket.

import { bytesOf, Outgoing } from "./outgoing.ts";

type Input = Parameters<typeof fetch>[0];
type Message = Parameters<WebSocket["send"]>[0];

/**
 * Wraps a global, and whatever is assigned to it later, because that need not call the one that it replaces: undici's
 * `install()` does not.
 */
function keepWrapped<Name extends "fetch" | "WebSocket">(
  name: Name,
  wrap: (given: (typeof globalThis)[Name]) => (typeof globalThis)[Name],
): void {
  let current = globalThis[name];
  const ours = new WeakSet();
  const set = (replacement: typeof current) => {
    // An extension that undoes its own wrapping assigns one that has the check already.
    current = typeof replacement !== "function" || ours.has(replacement) ? replacement : wrap(replacement);
    if (typeof current === "function") ours.add(current);
  };
  set(current);
  Object.defineProperty(globalThis, name, { configurable: true, enumerable: true, get: () => current, set });
}

export function wrapFetch(): void {
  keepWrapped("fetch", (send) => {
    const wrapped = (input: Input, init?: RequestInit): Promise<Response> =>
      (init?.body ?? (input as Request)?.body) ? checked(send, input, init) : send(input, init);
    return Object.assign(wrapped, send);
  });
}

async function checked(send: typeof fetch, input: Input, init: RequestInit = {}): Promise<Response> {
  const given = typeof input === "object" && "clone" in input ? input : undefined;
  const header = (name: string) => new Headers(init.headers ?? given?.headers).get(name);
  const outgoing = Outgoing.to(given?.url ?? String(input), header);
  if (!outgoing) return await send(input, init);
  let { body } = init;
  let content: string | Uint8Array | FormData = "";
  if (typeof body === "string" || body instanceof FormData) {
    content = body;
  } else if (ArrayBuffer.isView(body) || body instanceof ArrayBuffer) {
    content = bytesOf(body);
  } else if (outgoing.toModel || /json|text\/plain/.test(header("content-type") ?? (body as Blob)?.type ?? "")) {
    // Reading a stream ahead would hold up an upload, so that is done only where a model's request is to be expected.
    const bytes = await (body ? new Response(body) : (given as Request).clone()).arrayBuffer();
    if (body && Symbol.asyncIterator in body) body = bytes;
    content = bytesOf(bytes);
  }
  const signal = init.signal ?? given?.signal ?? undefined;
  try {
    await outgoing.check(content, signal);
  } catch (error) {
    signal?.throwIfAborted();
    // The block is an answer with status 400, because clients would try again after a thrown network error.
    return Response.json({ error: { type: "pimask", message: (error as Error).message } }, { status: 400 });
  }
  return await send(input, body ? { ...init, body } : init);
}

export function wrapWebSocket(): void {
  keepWrapped("WebSocket", (socketClass) => {
    // A subclass that inherits `send` has the check already.
    if (Object.hasOwn(socketClass.prototype ?? {}, "send")) checkMessages(socketClass.prototype);
    return socketClass;
  });
}

/** While a message is checked, the later ones and `close` wait behind it. A block is an error that closes the socket. */
function checkMessages(prototype: WebSocket): void {
  const { send, close } = prototype;
  const queues = new WeakMap<WebSocket, Promise<void>>();

  function enqueue(socket: WebSocket, check: Promise<void> | undefined, act: () => void): void {
    // The check may fail before its turn comes.
    check?.catch(() => {});
    const queue = (queues.get(socket) ?? Promise.resolve()).then(async () => {
      try {
        await check;
        act();
      } catch (error) {
        close.call(socket);
        socket.dispatchEvent(Object.assign(new Event("error"), { error, message: (error as Error).message }));
      }
      if (queues.get(socket) === queue) queues.delete(socket);
    });
    queues.set(socket, queue);
  }

  prototype.send = function (this: WebSocket, message: Message) {
    // A socket that is not open sends nothing, and says so in its own way.
    if (this.readyState !== this.OPEN) return send.call(this, message);
    const outgoing = Outgoing.to(this.url);
    const isBinary = ArrayBuffer.isView(message) || message instanceof ArrayBuffer;
    const content = isBinary ? bytesOf(message) : message instanceof Blob ? message : String(message);
    const check =
      content instanceof Blob
        ? outgoing && content.bytes().then((bytes) => outgoing.check(bytes))
        : outgoing?.check(content);
    if (!check && !queues.has(this)) return send.call(this, message);
    // The caller may use its buffer again as soon as this returns.
    const kept = content instanceof Buffer ? Buffer.from(content) : content;
    enqueue(this, check, () => send.call(this, kept));
  };

  prototype.close = function (this: WebSocket, ...given) {
    if (queues.has(this)) enqueue(this, undefined, () => close.apply(this, given));
    else close.apply(this, given);
  };
}
