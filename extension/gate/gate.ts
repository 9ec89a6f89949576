// This module owns the gate, which wraps the methods of Pi's model runtime and hands each request to its conversation.
// Pi's own hooks would not do: they miss some requests, and Pi sends the others even when a hook throws.

import * as ai from "@earendil-works/pi-ai";
import type * as agent from "@earendil-works/pi-coding-agent";
import { type Handler, type Method, type ModelRequest, mainHandler, type RequestOptions, shared } from "./shared.ts";

// Pi retries an error whose text looks transient, so details go into a notice and this text never varies.
export const UNAVAILABLE = "pimask blocked this: its engine is not available.";

const VIRTUAL_API = "pi-virtual";
const STREAMS: Method[] = ["stream", "streamSimple", "streamDeferred"];
const RESULTS: Method[] = ["classify", "generateImages"];

type RuntimeMethod = (model: ModelRequest["model"], context: object, options?: RequestOptions) => unknown;
type Runtime = Partial<Record<Method, RuntimeMethod>>;

/** Installs the gate once for this copy of Pi's ModelRuntime, and says whether it is in place. */
export function installGate(runtimeClass: unknown): boolean {
  const runtime = (runtimeClass as { prototype?: Runtime } | undefined)?.prototype;
  if (!runtime?.stream || !runtime.streamSimple || typeof ai.lazyStream !== "function") return false;
  if (!shared.gated.has(runtime)) {
    for (const method of [...STREAMS, ...RESULTS]) {
      const unwrapped = runtime[method];
      if (unwrapped) runtime[method] = wrap(method, unwrapped);
    }
    shared.gated.add(runtime);
  }
  return true;
}

/**
 * Tests that a session's model calls really run into the gate. The probe names a provider that does not exist, so it
 * can reach no model.
 */
export async function gateHolds(registry: agent.ModelRegistry): Promise<boolean> {
  const sessionId = `pimask-probe-${Math.random()}`;
  let reached = false;
  const probe: Handler = {
    sessionId,
    alive: false,
    handle() {
      reached = true;
      return Promise.reject(new Error(UNAVAILABLE));
    },
  };
  shared.handlers.add(probe);
  try {
    const model = { api: "pimask-probe", provider: "pimask-probe", id: "probe" };
    await registry.complete(model as never, { messages: [] }, { sessionId } as never);
  } catch {
    // The probe always fails. What matters is whether it reached the gate first.
  } finally {
    shared.handlers.delete(probe);
  }
  return reached;
}

function wrap(method: Method, unwrapped: RuntimeMethod): RuntimeMethod {
  return function (this: unknown, model, context, options) {
    // A virtual model sends nothing itself. Pi routes it and calls again, with the provider that really gets the request.
    if (method === "streamSimple" && model.api === VIRTUAL_API) return unwrapped.call(this, model, context, options);
    if (shared.masked.has(context)) return unwrapped.call(this, model, context, options);
    const pass = async () => {
      const handler = handlerFor(options);
      if (!handler) throw new Error(UNAVAILABLE);
      const send = (masked: object, chained: RequestOptions | undefined) => {
        return shared.pastGate.run(true, () => unwrapped.call(this, model, masked, beforeGate(chained)));
      };
      return await handler.handle({ method, model, context, options, send });
    };
    if (STREAMS.includes(method)) return ai.lazyStream(model as never, pass as never, undefined, options?.signal);
    return pass().catch((error: Error) => ({
      api: model.api,
      provider: model.provider,
      model: model.id,
      ...(method === "classify" ? { answers: {} } : { output: [] }),
      stopReason: options?.signal?.aborted ? "aborted" : "error",
      errorMessage: error.message,
      timestamp: Date.now(),
    }));
  };
}

/**
 * Makes a request's callbacks count as outside the gate. Other extensions' handlers run inside them, and what those
 * fetch must still get the second check.
 */
function beforeGate(options: RequestOptions | undefined): RequestOptions {
  const entries = Object.entries(options ?? {}).map(([name, option]) => {
    const isCallback = typeof option === "function" && name !== "fetch";
    return [name, isCallback ? (...given: unknown[]) => shared.pastGate.run(false, option, ...given) : option];
  });
  return Object.fromEntries(entries);
}

/** Finds a request's conversation by its session id, or else by a summary's signal, or else takes the main one. */
function handlerFor(options: RequestOptions | undefined): Handler | undefined {
  const handlers = [...shared.handlers];
  return (
    (options?.sessionId ? handlers.find((handler) => handler.sessionId === options.sessionId) : undefined) ??
    (options?.signal && shared.summaries.get(options.signal)) ??
    mainHandler()
  );
}
