// This module stops the uploads of /share and /bug at their exits, in a Pi whose commands could not be wrapped.

import { ChildProcess } from "node:child_process";

const REFUSED = "pimask blocked this: it cannot mask what this Pi shares. Share the file that /masking-scrub writes.";
const UPLOAD = /\/v\d+\/(?:artifacts|bug-reports)(?:\?|$)/;
// Pi gives `gh gist create` a page in a temporary folder of this name.
const SHARED_PAGE = /[/\\]pi-share-[^/\\]*[/\\]/;

/** `isMasked` says whether the caller is a command that is wrapped. */
export function refuseUploads(isMasked: () => boolean): void {
  const send = fetch;
  globalThis.fetch = Object.assign(async (input: Parameters<typeof fetch>[0], init?: RequestInit) => {
    if (!isMasked() && UPLOAD.test((input as Request).url ?? String(input))) throw new Error(REFUSED);
    return await send(input, init);
  }, send);

  const prototype = ChildProcess.prototype as unknown as { spawn(options: { args: string[] }): unknown };
  const { spawn } = prototype;
  prototype.spawn = function (options) {
    const isUpload = options.args.includes("gist") && options.args.some((word) => SHARED_PAGE.test(word));
    if (isUpload && !isMasked()) throw new Error(REFUSED);
    return spawn.call(this, options);
  };
}
