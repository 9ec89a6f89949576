// This module wraps the ways to start a program, so that any Pi among its descendants loads pimask.
//
// A command line does not tell whether a Pi will come of it: pi-subagents starts a script that builds one from Pi's SDK.
// So whatever could lead to one is given preload.cjs, which does nothing unless Pi is loaded.

const childProcess = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { fileURLToPath } = require("node:url");
const { throughLaunchers } = require("./launchers.cjs");

/**
 * @typedef {Record<string, string | undefined>} Environment
 * @typedef {object} Inheritance What a child Pi gets from this process.
 * @property {string} [entry] The path by which pimask was loaded.
 * @property {Environment} [variables] pimask's variables that were missing from this process's environment.
 * @typedef {Inheritance & {toolsFolder?: string, prepare?: typeof prepare}} State
 */

const INHERITANCE = "PIMASK_PARENT";
const PRELOAD = path.join(__dirname, "preload.cjs");
/** Each runtime's variable for its options, with the option that preloads. */
const OPTIONS = {
  NODE_OPTIONS: `--require ${JSON.stringify(PRELOAD)}`,
  BUN_OPTIONS: JSON.stringify(`--preload=${PRELOAD}`),
};

const NAMES_PI = /(?:^|[\s"'`;&|(=/\\])pi(?:\.(?:cmd|exe|ps1))?(?:$|[\s"'`;&|)])|coding-agent[/\\]dist[/\\]/;
const RUNS_CODE =
  /(?:^|[/\\])(?:node|nodejs|bun|\w{0,2}sh|cmd|powershell|python[\d.]*|make|tmux)(?:\.exe)?$|\.(?:[cm]?[jt]s|py|rb|pl|cmd|bat)$/i;
// Node's permission model would refuse to read the preload, and end the program.
const CONFINED = /(?:^|\s)--(?:experimental-)?permission(?:\s|$)/;
// A launcher such as `nice -n 5 runner` names its program among the first few words.
const LAUNCHER_WORDS = 6;

// Pi evaluates the extension again on /reload, and a child has this module from its preload too.
const holder = /** @type {Record<symbol, State>} */ (/** @type {unknown} */ (globalThis));
const STATE = Symbol.for("pimask.children.1");
holder[STATE] = holder[STATE] || {};
const state = holder[STATE];

/**
 * Wraps the module child_process, once for the process, and notes what children are to inherit.
 * @param {State} known `toolsFolder` is what Pi puts first on the PATH of its shell tool.
 */
function reachChildren(known) {
  if (!state.prepare) wrap();
  Object.assign(state, known, { prepare });
}

/**
 * Takes what a parent has added out of this process's environment, which then is as its starter meant it.
 * @returns {Inheritance}
 */
function takeInheritance() {
  const inheritance = JSON.parse(process.env[INHERITANCE] || "{}");
  delete process.env[INHERITANCE];
  for (const [name, option] of Object.entries(OPTIONS)) {
    const options = process.env[name];
    if (options === option) delete process.env[name];
    else if (options) process.env[name] = options.replace(` ${option}`, "");
  }
  return inheritance;
}

/**
 * Returns the command line with which to start a program and the variables to add, unless it cannot lead to a Pi.
 * @param {string[]} words The program and its arguments.
 * @param {Environment} env
 * @param {string} cwd
 */
function prepare(words, env, cwd) {
  const namesPi = words.some((word) => NAMES_PI.test(word));
  const isConfined = words.some((word) => CONFINED.test(word));
  if (!namesPi && (isConfined || isShellTool(words[0], env) || !runsCode(words, env, cwd))) return undefined;
  const own = Object.entries({ ...state.variables, ...process.env }).filter(
    ([name]) => name.startsWith("PIMASK_") && name !== INHERITANCE,
  );
  /** @param {Environment} present The variables that the child has anyway. */
  const additions = (present) => {
    const variables = Object.fromEntries(own.filter(([name]) => present[name] === undefined));
    /** @type {Record<string, string>} */
    const added = { [INHERITANCE]: JSON.stringify({ entry: state.entry, variables }) };
    for (const [name, option] of Object.entries(OPTIONS)) {
      // Programs that were compiled with an older Bun take its options for their own arguments.
      if (name === "BUN_OPTIONS" && !namesPi && !process.versions.bun) continue;
      const options = present[name] || "";
      added[name] = options.includes(option) ? options : `${options && `${options} `}${option}`;
    }
    return added;
  };
  return { words: throughLaunchers(words, additions({})), added: additions(env) };
}

/**
 * Whether Pi's shell tool starts this program. Its commands are the user's builds and tests, which get no preload.
 * @param {string} program
 * @param {Environment} env
 */
function isShellTool(program, env) {
  if (!/(?:sh|powershell)(?:\.exe)?$/i.test(program)) return false;
  if (env.PI_SESSION_ID && env.PI_SESSION_ID !== process.env.PI_SESSION_ID) return true;
  return pathOf(env) === `${state.toolsFolder}${path.delimiter}${pathOf(process.env)}`;
}

/** @param {Environment} env */
function pathOf(env) {
  return env.PATH || env.Path || "";
}

/**
 * Whether a command line has an interpreter or a script. One with neither, such as git's, starts no Pi.
 * @param {string[]} words
 * @param {Environment} env
 * @param {string} cwd
 */
function runsCode(words, env, cwd) {
  if (words.some((word) => word === process.execPath || RUNS_CODE.test(word))) return true;
  const folders = pathOf(env).split(path.delimiter);
  return words
    .slice(0, LAUNCHER_WORDS)
    .flatMap((word) => (word === path.basename(word) ? folders : [""]).map((folder) => path.resolve(cwd, folder, word)))
    .some(isScript);
}

/** @param {string} file */
function isScript(file) {
  try {
    if (!fs.existsSync(file) || !fs.statSync(file).isFile()) return false;
    const start = Buffer.alloc(2);
    const descriptor = fs.openSync(file, "r");
    fs.readSync(descriptor, start, 0, start.length, 0);
    fs.closeSync(descriptor);
    return start.toString() === "#!";
  } catch {
    return false;
  }
}

/** Every asynchronous way ends in one method. The synchronous ones have no such place, and are wrapped one by one. */
function wrap() {
  const folderOf = (/** @type {unknown} */ cwd) => (cwd instanceof URL ? fileURLToPath(cwd) : String(cwd || "."));
  const prepared = (/** @type {string[]} */ words, /** @type {any} */ options) =>
    state.prepare?.(words.map(String), options.env || process.env, folderOf(options.cwd));

  const prototype = /** @type {any} */ (childProcess.ChildProcess.prototype);
  const { spawn } = prototype;
  prototype.spawn = function (/** @type {any} */ options) {
    const start = options?.args && prepared([options.file, ...options.args.slice(1)], options);
    if (!start) return spawn.call(this, options);
    const changed = { ...options, args: [options.args[0], ...start.words.slice(1)] };
    // Node has the environment as a list by now. Bun keeps it under a symbol.
    const bunEnv = Object.getOwnPropertySymbols(options).find((symbol) => symbol.description === "bunEnv");
    if (bunEnv) changed[bunEnv] = { ...options[bunEnv], ...start.added };
    else {
      const others = options.envPairs.filter((/** @type {string} */ pair) => !(pair.split("=")[0] in start.added));
      changed.envPairs = [...others, ...Object.entries(start.added).map(([name, value]) => `${name}=${value}`)];
    }
    return spawn.call(this, changed);
  };

  for (const name of /** @type {const} */ (["spawnSync", "execFileSync", "execSync"])) {
    const run = /** @type {(...given: unknown[]) => unknown} */ (childProcess[name]);
    /** @type {any} */ (childProcess)[name] = (/** @type {any[]} */ ...given) => {
      const [file, second, third] = given;
      const args = Array.isArray(second) ? second : [];
      const options = (Array.isArray(second) ? third : second || third) || {};
      const shell = name === "execSync" || options.shell;
      const words = shell
        ? [process.platform === "win32" ? "cmd" : "sh", "-c", [file, ...args].join(" ")]
        : [file, ...args];
      const start = typeof file === "string" && prepared(words, options);
      if (!start) return run(...given);
      const changed = { ...options, env: { ...(options.env || process.env), ...start.added } };
      return shell ? run(start.words[2], changed) : run(file, start.words.slice(1), changed);
    };
  }
  require("node:module").syncBuiltinESMExports();
}

module.exports = { reachChildren, takeInheritance };
