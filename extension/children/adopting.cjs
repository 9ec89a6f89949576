// This module runs in a child process, ahead of its program. If that turns out to be a Pi, it gets pimask, whichever
// extensions it was told to load. Any other program finds its environment as its starter meant it.

const nodeModule = require("node:module");
const path = require("node:path");
const { reachChildren, takeInheritance } = require("./spawning.cjs");

const ADOPT = "pimask.adopt.1";
const NOT_LOADED = "pimask blocked this: a Pi with pimask started this one, which could not load it.";
const REQUESTS = ["stream", "streamSimple", "classify", "generateImages"];
const SUBCOMMANDS = ["auth", "config", "install", "list", "mcp", "remove", "uninstall", "update"];
// The SDK has each class in a module of its own. The command has them in chunks, which its entry points import.
const SDK_LOADER = /^file:.*coding-agent\/dist\/core\/resource-loader\.js$/;
const BUNDLE_ENTRY = /^file:.*coding-agent\/dist\/bundle\/[\w-]+\.js$/;
const BUNDLE_CHUNK = /^file:.*coding-agent\/dist\/bundle\/chunks\//;

const globals = /** @type {any} */ (globalThis);
const inheritance = takeInheritance();
const entry = inheritance.entry || path.join(__dirname, "..", "pimask.ts");
const adopted = new WeakSet();

reachChildren(inheritance);
if (process.versions.bun) addToArguments();
else if (!require("node:worker_threads").isInternalThread) {
  globals[Symbol.for(ADOPT)] = adopt;
  nodeModule.registerHooks({ resolve });
}

/** Bun has no module hooks. Its Pi is always the command, which takes an extension even beside --no-extensions. */
function addToArguments() {
  const [, script, ...given] = process.argv;
  if (!/[/\\]pi(?:\.exe)?$|coding-agent[/\\]dist[/\\]/.test(script)) return;
  const at = given[0] === "--agent-dir" ? 2 : 0;
  if (SUBCOMMANDS.includes(given[at])) return;
  Object.assign(process.env, inheritance.variables);
  process.argv.splice(2 + at, 0, "--extension", entry);
}

/**
 * Whoever imports one of Pi's modules gets one that passes on its exports and has them adopted. That waits for a
 * microtask, since in a cycle of imports the class may not exist yet.
 * @type {import("node:module").ResolveHookSync}
 */
function resolve(specifier, context, next) {
  const resolved = next(specifier, context);
  const parent = context.parentURL || "";
  const isSdk = SDK_LOADER.test(resolved.url) && parent.startsWith("file:");
  if (!isSdk && !(BUNDLE_CHUNK.test(resolved.url) && BUNDLE_ENTRY.test(parent))) return resolved;
  const url = JSON.stringify(resolved.url);
  const runtime = isSdk ? url.replace(/resource-loader(?=\.js"$)/, "model-runtime") : url;
  const source = `import * as loader from ${url}; import * as runtime from ${runtime}; export * from ${url};
    queueMicrotask(() => globalThis[Symbol.for("${ADOPT}")](loader.DefaultResourceLoader, runtime.ModelRuntime));`;
  return { url: `data:text/javascript,${encodeURIComponent(source)}`, format: "module", shortCircuit: true };
}

/**
 * @param {any} loaderClass
 * @param {any} runtimeClass
 */
function adopt(loaderClass, runtimeClass) {
  if (loaderClass && !adopted.has(loaderClass)) {
    Object.assign(process.env, inheritance.variables);
    inheritance.variables = {};
    addToExtensions(loaderClass.prototype);
  }
  if (runtimeClass && !adopted.has(runtimeClass)) requireGate(runtimeClass.prototype);
  for (const each of [loaderClass, runtimeClass]) if (each) adopted.add(each);
}

/**
 * Has each of Pi's resource loaders load pimask. Pi loads one path only once, and if it has found another copy by
 * itself, this one is dropped.
 * @param {any} loader
 */
function addToExtensions(loader) {
  const { reload } = loader;
  /** @param {{commands: Map<string, unknown>}} extension */
  const isPimask = (extension) => extension.commands.has("masking-scrub");
  loader.reload = function (/** @type {unknown[]} */ ...given) {
    if (!adopted.has(this)) {
      adopted.add(this);
      const { additionalExtensionPaths = [], extensionsOverride } = this;
      this.additionalExtensionPaths = [...additionalExtensionPaths, entry];
      this.extensionsOverride = (/** @type {any} */ loaded) => {
        const added = loaded.extensions.find((/** @type {any} */ extension) => extension.resolvedPath === entry);
        const result = extensionsOverride ? extensionsOverride(loaded) : loaded;
        const others = result.extensions.filter((/** @type {any} */ extension) => extension.resolvedPath !== entry);
        if (!added || others.some(isPimask)) return { ...result, extensions: others };
        return others.length < result.extensions.length ? result : { ...result, extensions: [added, ...others] };
      };
    }
    return reload.apply(this, given);
  };
}

/**
 * Blocks the requests of a Pi that has not loaded pimask after all, as one with a resource loader of its own.
 * @param {any} runtime
 */
function requireGate(runtime) {
  for (const method of REQUESTS.filter((name) => runtime[name])) {
    const send = runtime[method];
    runtime[method] = function (/** @type {unknown[]} */ ...given) {
      if (!globals[Symbol.for("pimask.shared.1")]?.gated.has(runtime)) throw new Error(NOT_LOADED);
      return send.apply(this, given);
    };
  }
}
