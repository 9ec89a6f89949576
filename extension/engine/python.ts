// This module finds the interpreter that runs the engine, and has its environment built on first use.
//
// Each build has a folder of its own, which counts only once a marker file is written into it. So there is no lock to
// go stale: two Pis cannot meet in one folder, and a killed build leaves only a folder that nobody uses.

import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { interpreterIn, type Progress, populate, SetupError } from "./venv.ts";

const MARKER = "pimask-complete";
const ABANDONED_AFTER_MS = 24 * 60 * 60 * 1000;

// This file lies in extension/engine/, two folders below the root of the package.
const packageRoot = join(dirname(fileURLToPath(import.meta.url)), "..", "..");
const inWheel = existsSync(join(packageRoot, "__init__.py"));

/** The folder to put on `sys.path`, so that the engine is the one that came with this shim. */
export const sourceRoot: string = inWheel ? dirname(packageRoot) : join(packageRoot, "src");

interface Build {
  interpreter: Promise<string>;
  watchers: Set<Progress>;
}

// `/reload` and sub-agents evaluate this module again, and must join the build that is under way.
const BUILDS = Symbol.for("pimask.builds");
const shared = globalThis as { [BUILDS]?: Map<string, Build> };
shared[BUILDS] ??= new Map();
const builds = shared[BUILDS];

/** Returns the interpreter if it can be had without building anything. */
export function readyPython(): string | undefined {
  if (process.env.PIMASK_PYTHON) return process.env.PIMASK_PYTHON;
  try {
    const prefix = folderPrefix(readRequirements());
    const folder = environments().find((candidate) => candidate.startsWith(prefix) && isUsable(candidate));
    return folder && interpreterIn(folder);
  } catch {
    return undefined;
  }
}

/**
 * Returns the interpreter, and builds it if need be. A rejection's message is for the user. A later call tries again.
 */
export async function ensurePython(progress: (step: string) => void): Promise<string> {
  const ready = readyPython();
  if (ready) return ready;

  const requirements = readRequirements();
  const prefix = folderPrefix(requirements);
  const running = builds.get(prefix);
  if (running) {
    running.watchers.add(progress);
    return running.interpreter;
  }

  const watchers = new Set([progress]);
  const interpreter = build(prefix, requirements, (step) => tell(watchers, step)).finally(() => builds.delete(prefix));
  builds.set(prefix, { interpreter, watchers });
  return interpreter;
}

function tell(watchers: Set<Progress>, step: string): void {
  for (const watcher of watchers) {
    try {
      watcher(step);
    } catch {
      // Pi's UI throws once its session has been replaced, which is no reason to give up the build.
      watchers.delete(watcher);
    }
  }
}

async function build(prefix: string, requirements: string, progress: Progress): Promise<string> {
  let folder: string | undefined;
  try {
    mkdirSync(cacheFolder(), { recursive: true, mode: 0o700 });
    environments().filter(isAbandoned).forEach(discard);
    folder = mkdtempSync(prefix);
    const landmark = await populate(folder, requirements, progress);

    // Another Pi may have finished its own build meanwhile.
    const rival = readyPython();
    if (rival) {
      discard(folder);
      return rival;
    }
    writeFileSync(join(folder, MARKER), `${landmark}\n`);
    return interpreterIn(folder);
  } catch (error) {
    if (folder) discard(folder);
    if (error instanceof SetupError) throw error;
    throw new SetupError(
      `pimask cannot write its Python environment to ${cacheFolder()}. ` +
        "Free some space there, or set XDG_CACHE_HOME to a folder that you can write to.",
    );
  }
}

function readRequirements(): string {
  try {
    return readFileSync(join(packageRoot, "requirements.txt"), "utf8");
  } catch {
    const remedy = inWheel ? "Run `pimask install`, then start Pi again." : "Install pimask again.";
    throw new SetupError(`This copy of pimask has no requirements.txt to build its environment from. ${remedy}`);
  }
}

function cacheFolder(): string {
  const { XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  // A relative path would put the environment inside the project.
  if (XDG_CACHE_HOME && isAbsolute(XDG_CACHE_HOME)) return join(XDG_CACHE_HOME, "pimask");
  if (process.platform === "win32") return join(LOCALAPPDATA || join(homedir(), "AppData", "Local"), "pimask");
  return join(homedir(), process.platform === "darwin" ? "Library/Caches" : ".cache", "pimask");
}

function folderPrefix(requirements: string): string {
  // The platform is part of the name, because one home folder can be mounted on machines of several kinds.
  const hash = createHash("sha256").update(`${process.platform} ${process.arch}\n${requirements}`);
  return join(cacheFolder(), `env-${hash.digest("hex").slice(0, 12)}-`);
}

function environments(): string[] {
  const cache = cacheFolder();
  const names = readdirSync(cache).filter((name) => name.startsWith("env-"));
  return names.sort().map((name) => join(cache, name));
}

/**
 * Whether an environment is complete and its Python still exists. The marker holds the path of a file of that Python,
 * because on Windows an environment's launcher remains after the Python is removed.
 */
function isUsable(folder: string): boolean {
  try {
    const marker = readFileSync(join(folder, MARKER), "utf8");
    return marker.endsWith("\n") && existsSync(marker.slice(0, -1)) && existsSync(interpreterIn(folder));
  } catch {
    return false;
  }
}

/**
 * Whether a folder is an old build that cannot be used. A working one is kept even if it has other requirements, since
 * another installed version of pimask may run from it.
 */
function isAbandoned(folder: string): boolean {
  const changed = statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
  return Date.now() - changed > ABANDONED_AFTER_MS && !isUsable(folder);
}

function discard(folder: string): void {
  try {
    rmSync(folder, { recursive: true, force: true });
  } catch {
    // It has no valid marker, so it does no harm, and a later build tries again.
  }
}
