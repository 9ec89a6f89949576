// This module puts the second check into node:http and node:https, whose requests are of one class. Calls of `write` and
// `end` are held until the body can be judged, and are then made as they were given. A block is the request's error.

import { ClientRequest } from "node:http";
import { bytesOf, Outgoing } from "./outgoing.ts";

type Method = (this: ClientRequest, ...given: unknown[]) => unknown;

interface Held {
  outgoing: Outgoing;
  parts: Buffer[];
  calls: (() => unknown)[];
  isChecking?: boolean;
}

export function wrapHttp(): void {
  const prototype = ClientRequest.prototype as unknown as Record<"write" | "end", Method>;
  /** A request whose body may go out has null here. */
  const requests = new WeakMap<ClientRequest, Held | null>();

  function heldOf(request: ClientRequest): Held | null {
    if (!requests.has(request)) {
      const outgoing = Outgoing.to(request.path, (name) => request.getHeader(name));
      requests.set(request, outgoing ? { outgoing, parts: [], calls: [] } : null);
    }
    return requests.get(request) ?? null;
  }

  function release(request: ClientRequest, { calls }: Held): void {
    requests.set(request, null);
    for (const call of calls) call();
  }

  for (const name of ["write", "end"] as const) {
    const original = prototype[name];
    prototype[name] = function (...given) {
      const held = heldOf(this);
      const [chunk, encoding] = given;
      const hasChunk = typeof chunk === "string" || chunk instanceof Uint8Array;
      if (!held || this.destroyed || (name === "write" && !hasChunk)) return original.apply(this, given);
      const part = hasChunk
        ? bytesOf(chunk, typeof encoding === "string" ? (encoding as never) : undefined)
        : undefined;
      if (!held.isChecking && (name === "end" || (part && held.outgoing.isEnough(part)))) {
        const parts = part ? [...held.parts, part] : held.parts;
        const body = parts.length === 1 ? parts[0] : Buffer.concat(parts);
        const check = body.length ? held.outgoing.check(body) : undefined;
        if (!check) {
          release(this, held);
          return original.apply(this, given);
        }
        held.isChecking = true;
        check.then(() => release(this, held)).catch((error) => this.destroy(error));
      }
      // Some clients write an empty part to send the headers, and then wait for the server.
      if (name === "write" && !held.calls.length && !part?.length) return original.apply(this, given);
      // A writer may wait for the callback before it gives the next part, and may then use its buffer again.
      const copy = part && Buffer.from(part);
      const callback = given.find((argument) => typeof argument === "function") as (() => void) | undefined;
      if (copy) held.parts.push(copy);
      if (name === "write" && callback) process.nextTick(callback);
      held.calls.push(() => original.call(this, copy, name === "end" ? callback : undefined));
      return name === "end" ? this : true;
    };
  }
}
