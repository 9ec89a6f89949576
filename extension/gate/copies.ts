// This module has every copy of Pi's classes wrapped: the one that pimask was given, and any other as it is loaded.
//
// The `pi` command runs a bundle. An extension that imports Pi by its path, as pi-subagents does, gets a second copy of
// each class. Loading that copy takes over half a second, so pimask does not load it but waits for someone who does.

import * as nodeModule from "node:module";
import * as agent from "@earendil-works/pi-coding-agent";
import { installGate } from "./gate.ts";
import { guardGuests } from "./guests.ts";
import { SHARED, shared } from "./shared.ts";

// These modules define the classes to wrap. The package's entry is listed too, which catches a copy that was loaded
// before pimask when it is imported again.
const WRAPPED_MODULES =
  /^file:.*\/(?:pi-coding-agent\/dist\/index|dist\/core\/(?:model-runtime|extensions\/runner))\.js$/;

/** Wraps the copy of Pi that pimask was given, and watches for others. Returns whether the gate is in place. */
export function wrapPi(): boolean {
  // Bun has no module hooks, and its Pi has one copy.
  if (!shared.wrapCopy) nodeModule.registerHooks?.({ resolve });
  shared.wrapCopy = wrapCopy;
  return wrapCopy(agent);
}

function wrapCopy(classes: { ModelRuntime?: unknown; ExtensionRunner?: unknown }): boolean {
  guardGuests(classes.ExtensionRunner);
  return installGate(classes.ModelRuntime);
}

/**
 * Whoever imports one of those modules gets a module that passes on its exports and has them wrapped. The wrapping
 * waits for a microtask, since in a cycle of imports the class may not exist yet. It still precedes any request.
 */
const resolve: nodeModule.ResolveHookSync = (specifier, context, next) => {
  const resolved = next(specifier, context);
  const imported = [...(context.conditions ?? [])].includes("import") && context.parentURL?.startsWith("file:");
  if (!imported || !WRAPPED_MODULES.test(resolved.url)) return resolved;
  const url = JSON.stringify(resolved.url);
  const wrap = `globalThis[Symbol.for(${JSON.stringify(SHARED.description)})].wrapCopy(copy)`;
  const source = `import * as copy from ${url}; export * from ${url}; queueMicrotask(() => ${wrap});`;
  return { url: `data:text/javascript,${encodeURIComponent(source)}`, format: "module" };
};
