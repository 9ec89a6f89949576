// This module has Pi render the current session as a page, for the engine to mask.

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AgentSession, type ExtensionAPI, type ExtensionContext } from "@earendil-works/pi-coding-agent";

/** Returns undefined if Pi cannot make one, as before the session is saved. */
export async function pageOf(pi: ExtensionAPI, ctx: ExtensionContext): Promise<string | undefined> {
  const tools = pi.getAllTools().filter(({ name }) => pi.getActiveTools().includes(name));
  // An extension is not given its AgentSession. This has as much of one as the export reads.
  const session = {
    sessionManager: ctx.sessionManager,
    settingsManager: { getTheme() {} },
    state: { systemPrompt: ctx.getSystemPrompt(), tools },
  };
  let folder: string | undefined;
  try {
    folder = mkdtempSync(join(tmpdir(), "pimask-"));
    return readFileSync(await AgentSession.prototype.exportToHtml.call(session, join(folder, "page.html")), "utf8");
  } catch {
    return undefined;
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true });
  }
}
