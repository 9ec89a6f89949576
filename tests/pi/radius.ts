// An extension that stands in for Radius. Its fetch keeps each body for that service in a file, and connects nowhere.

import { writeFileSync } from "node:fs";
import { type ExtensionAPI, InteractiveMode } from "@earendil-works/pi-coding-agent";

export default function radius(pi: ExtensionAPI): void {
  // /bug uploads nothing while Pi is offline. Pi starts that way all the same, so that it looks for no update or tool.
  pi.registerCommand("radius-online", {
    async handler(_, ctx) {
      delete process.env.PI_OFFLINE;
      ctx.ui.notify("radius: online");
    },
  });

  const send = fetch;
  globalThis.fetch = async (input, init) => {
    if (new URL((input as Request).url ?? input).hostname === "127.0.0.1") return await send(input, init);
    if (!init?.body) return new Response(null, { status: 404 });
    const body = Buffer.from(await new Response(init.body).arrayBuffer());
    if (String(input).endsWith("/oauth/token")) {
      writeFileSync("refresh", body);
      return Response.json({ access_token: "new", refresh_token: "new", expires_in: 3600 });
    }
    const declared = new Headers(init.headers).get("content-length");
    if (declared && Number(declared) !== body.length) throw new Error("The length is wrong.");
    writeFileSync("radius", body);
    return Response.json({ artifact: { canonical_url: "http://127.0.0.1/artifact" } });
  };

  // A later Pi may have its commands under other names than its prototype's.
  if (!process.env.MOVE_COMMANDS) return;
  const mode = InteractiveMode.prototype as unknown as Record<string, (...given: unknown[]) => unknown>;
  const { init, handleShareCommand, handleBugCommand } = mode;
  delete mode.handleShareCommand;
  delete mode.handleBugCommand;
  mode.init = function (...given) {
    return init.apply(Object.assign(this, { handleShareCommand, handleBugCommand }), given);
  };
}
