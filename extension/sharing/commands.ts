// This module wraps Pi's /share, /bug and /export, which no hook sees. Pi makes its files as ever, and each is exchanged
// for the engine's masked copy where it leaves: in a call of fetch, in the page for a gist, or in /bug's zip. If there is
// no copy, Pi's step fails, and so nothing is uploaded.

import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import * as agent from "@earendil-works/pi-coding-agent";
import { mainHandler, shared } from "../gate/shared.ts";
import { refuseUploads } from "./backstop.ts";
import { Copies } from "./copies.ts";

/** The part of Pi's InteractiveMode that the commands use. */
interface Mode {
  session: agent.AgentSession;
  showStatus(message: string): void;
  showError(message: string): void;
}

type Command = (this: Mode, ...given: unknown[]) => Promise<void>;

/** Holds the copies of the command that is running, in all the code that it calls. */
const running = new AsyncLocalStorage<Copies | undefined>();

/** Wraps the commands, once for the process. They are not documented, so a later Pi may have them elsewhere. */
export function wrapSharing(): void {
  if (shared.sharingWrapped) return;
  shared.sharingWrapped = true;
  const mode = (agent.InteractiveMode?.prototype ?? {}) as unknown as Record<string, Command | undefined>;
  const { handleShareCommand, handleBugCommand, handleExportCommand } = mode;
  if (handleShareCommand) mode.handleShareCommand = withCopies(handleShareCommand);
  if (handleBugCommand) mode.handleBugCommand = withCopies(handleBugCommand);
  if (handleExportCommand) mode.handleExportCommand = withCaution(handleExportCommand);
  if (!handleShareCommand || !handleBugCommand) refuseUploads(() => running.getStore() !== undefined);
}

function withCopies(command: Command): Command {
  return async function (...given) {
    const copies = new Copies(this.session.sessionId);
    const previous = fetch;
    globalThis.fetch = Object.assign(async (input: Parameters<typeof fetch>[0], init?: RequestInit) => {
      const isOurs = running.getStore() === copies && !copies.isDone;
      return await previous(input, isOurs ? await copies.ofUpload(input, init) : init);
    }, previous);
    const installed = fetch;
    let status: string | undefined;
    const view = overriding(this, {
      session: sessionView(this.session, copies),
      // Pi's last word waits until the zip has been exchanged.
      showStatus: (message) => {
        status = message;
        if (!copies.hasZip) this.showStatus(message);
      },
    });
    try {
      await running.run(copies, () => command.apply(view, given));
      await copies.ofZip();
      if (status && copies.note) this.showStatus(`${status}\n${copies.note}`);
    } catch (error) {
      // An error that left this method would crash Pi.
      this.showError((error as Error).message);
    } finally {
      copies.isDone = true;
      if (fetch === installed) globalThis.fetch = previous;
    }
  };
}

function sessionView(session: agent.AgentSession, copies: Copies): agent.AgentSession {
  const { modelRuntime, sessionManager } = session;
  // Under the session's id a summary would pass for a turn. The engine would then not note where it restores a short
  // value, and could not find that again in the report.
  const asOther = overriding(session, { sessionId: randomUUID() });
  return overriding(session, {
    async exportToHtml(...given) {
      const page = await session.exportToHtml(...given);
      await copies.ofFile(page);
      return page;
    },
    // A model's request and a token's refresh are no uploads.
    summarizeForBugReport: (...given) => running.run(undefined, () => asOther.summarizeForBugReport(...given)),
    modelRuntime: overriding(modelRuntime, {
      getAuth: (...given: unknown[]) =>
        running.run(undefined, () => Reflect.apply(modelRuntime.getAuth, modelRuntime, given)),
    }),
    sessionManager: overriding(sessionManager, {
      // Pi notes the path of the zip in the session as soon as it has written it.
      appendCustomEntry(type, data) {
        const { path } = (data ?? {}) as { path?: string };
        if (path) copies.takeZip(path);
        return sessionManager.appendCustomEntry(type, data);
      },
    }),
  });
}

function withCaution(command: Command): Command {
  return async function (...given) {
    let status: string | undefined;
    const showStatus = (message: string) => {
      status = message;
      this.showStatus(message);
    };
    await command.apply(overriding(this, { showStatus }), given);
    if (status)
      await mainHandler()
        ?.link?.call("command", { name: "export" })
        .catch(() => {});
  };
}

/** A view of an object, with some members replaced. */
function overriding<T extends object>(target: T, members: Partial<T>): T {
  return new Proxy(target, { get: (_, name) => Reflect.get(Object.hasOwn(members, name) ? members : target, name) });
}
