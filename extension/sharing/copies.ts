// This module owns Copies, which has the engine mask the files of one /share or /bug, in each form that they leave in.

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { Blocked } from "../engine/engine.ts";
import { UNAVAILABLE } from "../gate/gate.ts";
import { shared } from "../gate/shared.ts";

export class Copies {
  /** What the engine has to tell the user about the last copy. */
  note = "";
  /** Whether the command has ended. A timer that it has set may still run in its context. */
  isDone = false;
  private readonly sessionId: string;
  private zip: { path: string; content: Buffer } | undefined;

  constructor(sessionId: string) {
    this.sessionId = sessionId;
  }

  get hasZip(): boolean {
    return this.zip !== undefined;
  }

  /** Returns fetch's options with the copy as their body: that of each part of a form, or else of a session file. */
  async ofUpload(input: Parameters<typeof fetch>[0], init: RequestInit | undefined): Promise<RequestInit | undefined> {
    const given = init?.body ?? (input as Request).body;
    if (!given) return init;
    const headers = new Headers(init?.headers ?? (input as Request).headers);
    headers.delete("content-length");
    const bytesOf = async (part: unknown) => Buffer.from(await new Response(part as Blob).arrayBuffer());
    if (!(given instanceof FormData)) {
      const [body] = await this.of([["session.jsonl", await bytesOf(given)]]);
      return { ...init, headers, body };
    }
    const parts = [...given];
    const copies = await this.of(await Promise.all(parts.map(async ([name, part]) => [name, await bytesOf(part)])));
    const body = new FormData();
    for (const [index, [name, part]] of parts.entries()) {
      const copy = copies[index];
      body.append(name, typeof part === "string" ? String(copy) : new File([copy], part.name, { type: part.type }));
    }
    return { ...init, headers, body };
  }

  /** Puts the copy of a file in its place. The file is gone meanwhile, and stays so if there is no copy. */
  async ofFile(path: string, content = take(path)): Promise<void> {
    const [copy] = await this.of([[basename(path), content]]);
    writeFileSync(path, copy, { mode: 0o600 });
  }

  /** Removes /bug's zip from the disk at once. `ofZip` writes its copy. */
  takeZip(path: string): void {
    this.zip = { path, content: take(path) };
  }

  async ofZip(): Promise<void> {
    if (this.zip) await this.ofFile(this.zip.path, this.zip.content);
  }

  private async of(files: [name: string, content: Buffer][]): Promise<Buffer<ArrayBuffer>[]> {
    try {
      const link = [...shared.handlers].find((handler) => handler.sessionId === this.sessionId)?.link;
      if (!link) throw new Error();
      const encoded = files.map(([name, content]) => [name, content.toString("base64")]);
      const { copies, note } = await link.call<{ copies: string[]; note: string }>("share", { files: encoded });
      this.note = note;
      return copies.map((copy) => Buffer.from(copy, "base64"));
    } catch (error) {
      throw error instanceof Blocked ? error : new Error(UNAVAILABLE);
    }
  }
}

function take(path: string): Buffer {
  const content = readFileSync(path);
  rmSync(path);
  return content;
}
